package lightgbm_spark.training

import scala.annotation.tailrec

import lightgbm_spark.TrainingReport
import lightgbm_spark.data.{RowBlocks, RowsChanged, SparkInternals}

import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.persistence.CheckpointFolder
import lightgbm_spark.plan.{TrainingPlan, refuse}
import lightgbm_spark.scheduling.{Capacity, GpuUse, Scheduler}
import lightgbm_spark.scoring.TrainedModel
import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.SparkException

/** One fit, on the driver. docs/architecture.md describes its steps. */
private[lightgbm_spark] final class Fit private (plan: TrainingPlan, groundwork: Groundwork) {
  import plan.distribution

  private val spark = groundwork.dataset.sparkSession
  private val context = spark.sparkContext
  private val scheduler = new Scheduler(
    new Capacity(context.getConf, context.version),
    () => SparkInternals.executors(context),
    plan.settings.int("num_threads").filter(_ > 0),
    distribution.network.timeout
  )
  private val chooser = new DeviceChooser(plan, Cluster.of(spark), scheduler, context)
  private val stopwatch = new Stopwatch

  private def run(): TrainedModel = {
    val choice = stopwatch.time("plan")(prepare())
    Iterator
      .fill(Fit.Attempts)(attempt(choice))
      .collectFirst { case Some(model) => model }
      .getOrElse {
        refuse(
          s"${Fit.Attempts} times Spark lost cached rows of the input, and computing them again " +
            "gave other rows. Write the input to storage, or checkpoint it, before the fit.")
      }
  }

  /** None if lost blocks came back as other rows, which the counts and the bins do not fit. */
  private def attempt(choice: DeviceChoice): Option[TrainedModel] = {
    val start = System.nanoTime
    groundwork.withRows(plan) { rows =>
      stopwatch.add("read", (System.nanoTime - start) / 1e9)
      try Some(train(rows, choice))
      catch {
        case failure: SparkException
            if ExceptionUtils.indexOfType(failure, classOf[RowsChanged]) >= 0 =>
          groundwork.forget(rows)
          None
      }
    }
  }

  /** Refuses all that can be refused before a row is read. */
  private def prepare(): DeviceChoice = {
    distribution.checkpoints.path.foreach(CheckpointFolder.requireWritable(_, spark))
    distribution.workers.foreach(scheduler.awaitRoom(_, GpuUse.NoClaim))
    val choice = chooser.first()
    distribution.workers.foreach(scheduler.awaitRoom(_, choice.gpus))
    choice
  }

  @tailrec
  private def train(rows: RowBlocks, choice: DeviceChoice): TrainedModel = {
    val (job, cluster) = (Job(plan, rows.shapeFor(plan), choice.learner), Cluster.of(spark))
    val folder = distribution.checkpoints.path.map(
      new CheckpointFolder(_, job.fingerprint(rows.checksum), spark))
    val saved = folder.flatMap(_.newest())
    val bins = stopwatch.time("findBins") {
      def slots = scheduler.executors.map(own => scheduler.capacity.slots(own.cores, own.gpus.size))
      saved.fold(groundwork.bins(rows, job)(BinFinder.fit(rows, job, cluster, slots)))(_._1)
    }
    job.learner.againstData(plan, job.shape, bins.features.toSeq) match {
      case Some(limit) => train(rows, chooser.after(choice, limit))
      case None =>
        val start = System.nanoTime
        val boosted =
          new Boosting(job, rows, bins, choice.gpus, folder)(groundwork, cluster, scheduler)
            .run(saved.map(_._2))
        val first = boosted.workers.head
        stopwatch.add("bin", (System.nanoTime - start) / 1e9 - first.seconds.map(_._2).sum)
        first.seconds.foreach { case (phase, seconds) => stopwatch.add(phase, seconds) }
        chooser.warn(boosted.workers.flatMap(_.warnings))
        val model = new TrainedModel(first.modelText.get, plan.slots.names, report(choice, boosted))
        folder.foreach(_.delete())
        model
    }
  }

  private def report(choice: DeviceChoice, boosted: Boosted): TrainingReport = {
    val reasons =
      Some(choice.reason).filter(_ => plan.devices.isAuto).toList ++ boosted.layout.reason
    val rounds = boosted.workers.head.rounds
    new TrainingReport(
      choice.learner.device.name,
      boosted.layout.parallelism.fold("serial")(_.name),
      boosted.workers.map(_.report),
      reasons.reduceOption(_ + "; " + _),
      stopwatch.seconds,
      rounds.history,
      rounds.bestIteration,
      boosted.losses,
      boosted.resumedRounds
    )
  }
}

private[lightgbm_spark] object Fit {
  private val Attempts = 3

  def run(params: EstimatorParams, groundwork: Groundwork): TrainedModel =
    new Fit(TrainingPlan.of(params, groundwork.dataset.schema), groundwork).run()
}
