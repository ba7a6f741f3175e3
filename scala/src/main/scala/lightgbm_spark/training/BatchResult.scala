package lightgbm_spark.training

import scala.collection.immutable.ListMap

import lightgbm_spark.{MetricHistory, TrainingReport}
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.training.worker.TrainedRounds
import lightgbm_spark.util.{Stopwatch, Utf8Text, when}

/** The result of a batch, whose trees include earlier ones. Only `numBatches` makes several. */
private[training] final case class BatchResult(device: DeviceChoice, attempt: AttemptResult) {
  def trees: Utf8Text = attempt.workers.head.modelText.get
  def rounds: TrainedRounds = attempt.workers.head.rounds
}

private[training] object BatchResult {

  /** The report names the device and the workers of the last batch. */
  def report(
      batches: Seq[BatchResult],
      plan: TrainingPlan,
      stopwatch: Stopwatch): TrainingReport = {
    val BatchResult(device, attempt) = batches.last
    val reasons = when(plan.devices.isAuto)(device.reason).toList ++ attempt.layout.reason
    val history = batches.map(_.rounds.history).transpose.map { series =>
      new MetricHistory(series.head.dataSet, series.head.metric, series.flatMap(_.values))
    }
    val transport = attempt.workers.head.transport
    new TrainingReport(
      device.backend.device.name,
      attempt.layout.parallelism.fold("serial")(_.name),
      attempt.workers.map(_.report),
      reasons.reduceOption(_ + "; " + _),
      transport.map(_.name),
      transport.map(_.reason),
      ListMap(stopwatch.seconds: _*),
      history,
      batches.last.rounds.bestIteration,
      batches.flatMap(_.attempt.failures),
      batches.map(_.attempt.resumedRounds).sum,
      ListMap(plan.inactive: _*)
    )
  }
}
