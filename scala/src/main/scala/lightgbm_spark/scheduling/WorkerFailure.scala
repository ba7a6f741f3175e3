package lightgbm_spark.scheduling

import scala.concurrent.duration._

import lightgbm_spark.cluster.Location
import lightgbm_spark.scheduling.Message._
import lightgbm_spark.shim.SparkExecutors
import org.apache.spark.SparkContext

/**
 * Says why an attempt failed in a way that another attempt may not.
 *
 * @param unresponsive the workers that stopped responding, and still hold their slots and GPUs
 * @param isUnreachable whether workers that were alive could not connect, as behind a firewall
 * @param isOfNccl whether NCCL failed between workers that were alive
 * @param sparkFailure the exception with which Spark ended the job, if it did
 */
private[lightgbm_spark] final case class WorkerFailure(
    cause: String,
    unresponsive: Seq[Location],
    isUnreachable: Boolean,
    isOfNccl: Boolean,
    sparkFailure: Option[Throwable])

private[lightgbm_spark] object WorkerFailure {

  /** Picks, from all that went wrong, the one failure that most likely caused the others. */
  def of(
      tracker: Tracker,
      timeout: Duration,
      stall: Option[String],
      failure: Option[Throwable],
      context: SparkContext): WorkerFailure = {
    val unresponsive = tracker.unresponsive
    val sparkSays = failure.map(error => s"Spark says: ${error.getMessage}")
    val crashes = tracker.failures.collect { case (rank, Crash(trace)) =>
      s"${tracker.name(rank)} failed: $trace"
    }
    val silent = unresponsive.map(rank =>
      s"${tracker.name(rank)} showed no sign of life for " +
        s"the timeout of ${timeout.toMillis / 1000.0} s")
    val lost = tracker.disconnected.take(1).map { rank =>
      val why = tracker
        .location(rank)
        .flatMap(location => removal(context, location.executor))
        .orElse(sparkSays)
      s"${tracker.name(rank)} was lost${why.fold("")(". " + _)}"
    }
    val unreachable = tracker.failures.collect { case (rank, Unreachable(text)) =>
      s"${tracker.name(rank)} could not connect: $text"
    }
    val ofNccl = tracker.failures.collect { case (rank, NcclFailure(text)) =>
      s"${tracker.name(rank)} failed in NCCL: $text"
    }
    val secondary = tracker.failures.collect { case (rank, SecondaryFailure(text)) =>
      s"${tracker.name(rank)} stopped: $text"
    }
    val cause =
      (crashes ++ silent ++ lost ++ unreachable ++ ofNccl ++ stall ++ sparkSays ++ secondary).head
    WorkerFailure(
      cause,
      unresponsive.flatMap(tracker.location),
      unreachable.contains(cause),
      ofNccl.contains(cause),
      failure)
  }

  /** Waits a few seconds for the cluster manager's reason, such as a killed container. */
  private def removal(context: SparkContext, executor: String): Option[String] = {
    val deadline = 10.seconds.fromNow
    def reason = SparkExecutors.removalReason(context, executor)
    while (reason.isEmpty && deadline.hasTimeLeft() && !context.isLocal) Thread.sleep(100)
    reason.map("Spark says: " + _)
  }
}
