package lightgbm_spark.training

import scala.annotation.tailrec

import lightgbm_spark.TrainingReport
import lightgbm_spark.data.{Bins, RowBlocks, RowsChanged, SampledRows}
import lightgbm_spark.loader.closing
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.plan.{TrainingPlan, refuse}
import lightgbm_spark.scoring.TrainedModel
import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.sql.Dataset
import org.apache.spark.{HashPartitioner, SparkException}

/** One fit, on the driver. docs/architecture.md describes its steps. */
private[lightgbm_spark] final class Fit private (plan: TrainingPlan, dataset: Dataset[_]) {
  private val context = dataset.sparkSession.sparkContext
  private val cluster = Cluster.of(dataset.sparkSession)
  private val chooser = new DeviceChooser(plan, cluster, context)
  private val stopwatch = new Stopwatch

  private def run(): TrainedModel = {
    val choice = stopwatch.time("plan")(chooser.first())
    Fit.startingOver {
      closing(stopwatch.time("read")(RowBlocks.read(dataset, plan))) { rows =>
        train(rows, choice)
      }
    }
  }

  @tailrec
  private def train(rows: RowBlocks, choice: DeviceChoice): TrainedModel = {
    val job = Job(plan, rows.shape, choice.learner)
    val bins =
      stopwatch.time("findBins")(BinFinder.fit(job.binSample.of(rows.blocks), job, cluster))
    job.learner.againstData(plan, job.shape, bins.features.toSeq) match {
      case Some(limit) => train(rows, chooser.after(choice, limit))
      case None =>
        val result = boost(rows, bins, job)
        chooser.warn(result.warnings)
        val report = new TrainingReport(
          job.device.name,
          parallelism = "serial",
          Seq(result.report),
          Some(choice.reason).filter(_ => plan.devices.isAuto),
          stopwatch.seconds,
          result.rounds.history,
          result.rounds.bestIteration
        )
        new TrainedModel(result.modelText, plan.slots.names, report)
    }
  }

  private def boost(rows: RowBlocks, bins: Bins, job: Job): WorkerResult = {
    val start = System.nanoTime
    val shared = context.broadcast(bins)
    val binned = rows.blocks
      .map(block => 0 -> shared.value.applyTo(block))
      .partitionBy(new HashPartitioner(1))
      .values
    val rawRows =
      job.workerSample.fold(context.parallelize(Seq.empty[SampledRows], 1))(_.of(rows.blocks))
    val input = rawRows.zipPartitions(binned)((raw, blocks) => Iterator(raw -> blocks))
    val result =
      try
        cluster.run(input) { (executor, only) =>
          val (raw, blocks) = only.next()
          new Worker(job, shared.value, executor).train(raw.toVector, blocks)
        }
      finally shared.destroy()
    stopwatch.add("bin", (System.nanoTime - start) / 1e9 - result.seconds.map(_._2).sum)
    result.seconds.foreach { case (phase, seconds) => stopwatch.add(phase, seconds) }
    result
  }
}

private[lightgbm_spark] object Fit {
  private val Attempts = 3

  def run(params: EstimatorParams, dataset: Dataset[_]): TrainedModel =
    new Fit(TrainingPlan.of(params, dataset.schema), dataset).run()

  /** Reads afresh when lost blocks came back as other rows, which the counts and bins do not fit. */
  private def startingOver(attempt: => TrainedModel): TrainedModel =
    Iterator
      .fill(Attempts) {
        try Some(attempt)
        catch {
          case failure: SparkException
              if ExceptionUtils.indexOfType(failure, classOf[RowsChanged]) >= 0 =>
            None
        }
      }
      .collectFirst { case Some(model) => model }
      .getOrElse {
        refuse(
          s"$Attempts times Spark lost cached rows of the input, and computing them again " +
            "gave other rows. Write the input to storage, or checkpoint it, before the fit.")
      }
}
