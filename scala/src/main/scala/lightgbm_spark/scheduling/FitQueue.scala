package lightgbm_spark.scheduling

import scala.collection.mutable

/**
 * Lets fits run one at a time. Without a barrier, two would each hold some slots and wait for the
 * rest. One that waits here has no job that Spark could cancel, so it goes with the one that runs.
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

/** Spark tells of a cancelled job only in the words of its exception. */
private[scheduling] object Cancellation {
  def is(failure: Throwable): Boolean =
    """^(\[\w+\] )?Job \d+ cancelled""".r.findFirstIn(String.valueOf(failure.getMessage)).nonEmpty

  /** Whether it would have cancelled a job of this group too. */
  def reaches(failure: Throwable, jobGroup: Option[String]): Boolean =
    failure.getMessage.contains("cancellation of all jobs") ||
      jobGroup.exists(group => s"${failure.getMessage} ".contains(s"job group $group "))
}
