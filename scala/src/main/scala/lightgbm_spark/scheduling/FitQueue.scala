package lightgbm_spark.scheduling

import scala.collection.mutable

/**
 * Runs fits without a barrier one at a time, since two could each hold some slots and wait for the
 * rest. A queued fit has no Spark job to cancel yet, so it is cancelled with the running fit if
 * that cancellation covers its job group too.
 */
private[scheduling] object FitQueue {
  private final class Entry(val group: Option[String]) {
    var cancellation = Option.empty[Throwable]
  }

  private val queue = mutable.Buffer.empty[Entry]

  def run[A](jobGroup: Option[String])(body: => A): A = {
    val entry = new Entry(jobGroup)
    synchronized(queue += entry)
    try {
      synchronized(while (queue.head != entry && entry.cancellation.isEmpty) wait())
      entry.cancellation.foreach(throw _)
      body
    } catch {
      case failure: Throwable if Cancellation.is(failure) =>
        synchronized {
          for (other <- queue if Cancellation.reaches(failure, other.group))
            other.cancellation = Some(failure)
        }
        throw failure
    } finally
      synchronized {
        queue -= entry
        notifyAll()
      }
  }
}

/** Recognises a cancelled job, which Spark reveals only in the message of its exception. */
private[scheduling] object Cancellation {
  def is(failure: Throwable): Boolean =
    """^(\[\w+\] )?Job \d+ cancelled""".r.findFirstIn(String.valueOf(failure.getMessage)).nonEmpty

  /** Returns whether this cancellation would also have cancelled a job of the given group. */
  def reaches(failure: Throwable, jobGroup: Option[String]): Boolean =
    failure.getMessage.contains("cancellation of all jobs") ||
      jobGroup.exists(group => s"${failure.getMessage} ".contains(s"job group $group "))
}
