package lightgbm_spark.training

import scala.concurrent.duration._

import lightgbm_spark.training.worker.Step
import lightgbm_spark.util.Json
import org.slf4j.LoggerFactory

/** The latest step of one fit, for the driver's log and for Python's progress bar. */
private[lightgbm_spark] final class Progress {
  @volatile private var latest = "{}"
  private var logged = Option.empty[Deadline]
  private var unlogged = Option.empty[String]

  /** Returns the latest step. The Python package polls this from another thread. */
  def json: String = latest

  private[training] def update(step: Step, total: Int): Unit = {
    latest = Json.ascii(
      Json.obj("rounds" -> step.rounds, "total" -> total, "metrics" -> Json.obj(step.metrics: _*)))
    val metrics = step.metrics.map { case (name, value) => s", $name ${value.toFloat}" }
    unlogged = Some(s"Round ${step.rounds} of $total${metrics.mkString}")
    if (logged.forall(last => (last + 10.seconds).isOverdue())) flush()
  }

  private[training] def flush(): Unit = {
    unlogged.foreach(LoggerFactory.getLogger("lightgbm_spark.progress").info)
    unlogged = None
    logged = Some(Deadline.now)
  }
}
