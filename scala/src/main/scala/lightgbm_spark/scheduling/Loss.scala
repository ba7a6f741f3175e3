package lightgbm_spark.scheduling

import scala.concurrent.duration._

import lightgbm_spark.data.SparkInternals
import lightgbm_spark.scheduling.Message._
import org.apache.spark.SparkContext

/**
 * Why an attempt ended with no result, where another may do better.
 *
 * @param frozen the workers that still hold their slots and GPUs
 * @param isWalledOff whether workers that were alive could not connect, as behind a firewall
 * @param sparkFailure how Spark ended the job, if it did
 */
private[lightgbm_spark] final case class Loss(
    cause: String,
    frozen: Seq[Site],
    isWalledOff: Boolean,
    sparkFailure: Option[Throwable])

private[scheduling] object Loss {

  /** Names the one finding that explains the others. */
  def of(
      roll: Roll,
      timeout: Duration,
      stall: Option[String],
      failure: Option[Throwable],
      context: SparkContext): Loss = {
    val frozen = roll.frozen
    val sparkSays = failure.map(error => s"Spark says: ${error.getMessage}")
    val faults = roll.failures.collect { case (rank, Fault(trace)) =>
      s"${roll.name(rank)} failed: $trace"
    }
    val silent = frozen.map(rank =>
      s"${roll.name(rank)} showed no sign of life for " +
        s"the timeout of ${timeout.toMillis / 1000.0} s")
    val lost = roll.vanished.take(1).map { rank =>
      val why = roll.site(rank).flatMap(site => removal(context, site.executor)).orElse(sparkSays)
      s"${roll.name(rank)} was lost${why.fold("")(". " + _)}"
    }
    val walls = roll.failures.collect { case (rank, Unreachable(text)) =>
      s"${roll.name(rank)} could not connect: $text"
    }
    val echoes = roll.failures.collect { case (rank, Echo(text)) =>
      s"${roll.name(rank)} stopped: $text"
    }
    val cause = (faults ++ silent ++ lost ++ walls ++ stall ++ sparkSays ++ echoes).head
    Loss(cause, frozen.flatMap(roll.site), walls.contains(cause), failure)
  }

  /** A cluster manager takes a few seconds to say why, such as that it killed the container. */
  private def removal(context: SparkContext, executor: String): Option[String] = {
    val deadline = 10.seconds.fromNow
    def reason = SparkInternals.removalReason(context, executor)
    while (reason.isEmpty && deadline.hasTimeLeft() && !context.isLocal) Thread.sleep(100)
    reason.map("Spark says: " + _)
  }
}
