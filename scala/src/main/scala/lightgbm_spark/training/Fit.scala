package lightgbm_spark.training

import scala.annotation.tailrec
import scala.collection.immutable.ListMap
import scala.util.control.NonFatal

import lightgbm_spark.{LightGBMBooster, LightGBMDelegate, MetricHistory, TrainingReport}
import lightgbm_spark.data._
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.persistence.CheckpointFolder
import lightgbm_spark.plan.{Columns, DataShape, TrainingPlan, refuse}
import lightgbm_spark.scheduling.{Capacity, GpuUse, Scheduler}
import lightgbm_spark.scoring.TrainedModel
import org.apache.spark.SparkException
import org.slf4j.LoggerFactory

/** One fit, on the driver. docs/architecture.md describes its steps. */
private[lightgbm_spark] final class Fit private (
    plan: TrainingPlan,
    delegate: Option[LightGBMDelegate],
    groundwork: Groundwork,
    progress: Option[Progress]) {
  import Fit.Part
  import groundwork.dataset
  import plan.distribution

  private val spark = dataset.sparkSession
  private val context = spark.sparkContext
  private val scheduler = new Scheduler(
    new Capacity(context.getConf, context.version),
    () => SparkInternals.executors(context),
    plan.settings.int("num_threads").filter(_ > 0),
    distribution.network.timeout
  )
  private val chooser = new DeviceChooser(plan, Cluster.of(spark), scheduler, context)
  private val stopwatch = new Stopwatch
  private val table = new Columns(dataset.schema)
  private val startTrees = plan.start.trees.map(new PackedText(_))

  private def run(): TrainedModel = {
    val choice = stopwatch.time("plan")(prepare())
    Iterator
      .fill(Fit.Attempts)(attempt(plan, choice))
      .collectFirst { case Some(model) => model }
      .getOrElse {
        refuse(
          s"${Fit.Attempts} times Spark lost cached rows of the input, and computing them again " +
            "gave other rows. Write the input to storage, or checkpoint it, before the fit.")
      }
  }

  /** None if lost blocks came back as other rows, which the counts and the bins do not fit. */
  private def attempt(plan: TrainingPlan, choice: DeviceChoice): Option[TrainedModel] = {
    val start = System.nanoTime
    val outcome = groundwork.withRows(plan) { rows =>
      val result =
        try {
          val shape = rows.shapeFor(plan)
          val ids = new IdFeatures(plan, table, rows, hasCheckpoint(plan, rows, shape, choice))
          ids.planWithStrings.toLeft {
            val coded = ids.coded(shape)
            stopwatch.add("read", (System.nanoTime - start) / 1e9)
            val finisher = new ModelFinisher(plan, table, rows.vocabulary, coded)
            Some(train(plan, coded.getOrElse(rows), shape, finisher, choice))
          }
        } catch {
          case NonFatal(failure) if RowsChanged.caused(failure) => Right(None)
        }
      if (!result.exists(_.nonEmpty)) groundwork.forget(rows)
      result
    }
    outcome.fold(attempt(_, choice), identity)
  }

  private def hasCheckpoint(
      plan: TrainingPlan,
      rows: Rows,
      whole: DataShape,
      choice: DeviceChoice) = {
    val (first, shape) = Batch.all(rows, whole, plan).head
    checkpointsOf(first, jobOf(plan, shape, choice, batch = 0), startTrees).exists(!_.isEmpty)
  }

  private def jobOf(plan: TrainingPlan, shape: DataShape, choice: DeviceChoice, batch: Int) =
    Job(plan, shape, choice.learner, delegate.map(Delegation(_, batch, dataset.schema)))

  private def checkpointsOf(rows: Rows, job: Job, start: Option[PackedText]) =
    distribution.checkpoints.path.map(
      new CheckpointFolder(_, job.fingerprint(rows.checksum, start), spark))

  /** Refuses all that can be refused before a row is read. */
  private def prepare(): DeviceChoice = {
    distribution.checkpoints.path.foreach(CheckpointFolder.requireWritable(_, spark))
    distribution.workers.foreach(scheduler.awaitRoom(_, GpuUse.NoClaim))
    val choice = chooser.first()
    distribution.workers.foreach(scheduler.awaitRoom(_, choice.gpus))
    choice
  }

  private def train(
      plan: TrainingPlan,
      rows: Rows,
      whole: DataShape,
      finisher: ModelFinisher,
      first: DeviceChoice): TrainedModel = {
    def modelOf(parts: Seq[Part]) = {
      val summary = report(parts)
      new TrainedModel(
        finisher.finished(parts.last.trees.text),
        plan.slots.names,
        Some(summary),
        summary.bestIteration)
    }
    def booster(parts: Seq[Part]) = LightGBMBooster.of(modelOf(parts))
    val batches = Batch.all(rows, whole, plan)
    modelOf(
      batches.zipWithIndex.foldLeft(Vector.empty[Part]) { case (done, ((own, shape), index)) =>
        delegate.foreach(
          _.beforeTrainBatch(index, Fit.log, dataset, done.lastOption.map(_ => booster(done))))
        val choice = done.lastOption.fold(first)(_.choice)
        val job = jobOf(plan, shape, choice, index)
        val parts =
          done :+ boost(own, job, choice, done.lastOption.map(_.trees).orElse(startTrees)) { step =>
            progress.foreach(
              _.reach(
                step.copy(rounds = index * plan.rounds + step.rounds),
                plan.batches * plan.rounds))
          }
        progress.foreach(_.flush())
        delegate.foreach(_.afterTrainBatch(index, Fit.log, dataset, booster(parts)))
        parts
      })
  }

  @tailrec
  private def boost(rows: Rows, job: Job, choice: DeviceChoice, start: Option[PackedText])(
      show: Step => Unit): Part = {
    val cluster = Cluster.of(spark)
    val folder = checkpointsOf(rows, job, start)
    val saved = folder.flatMap(_.newest())
    val bins = stopwatch.time("findBins") {
      def slots = scheduler.executors.map(own => scheduler.capacity.slots(own.cores, own.gpus.size))
      saved.fold(groundwork.bins(rows, job)(BinFinder.fit(rows, job, cluster, slots)))(_._1)
    }
    job.learner.againstData(plan, job.shape, bins.features.toSeq) match {
      case Some(limit) =>
        val next = chooser.after(choice, limit)
        boost(rows, job.copy(learner = next.learner), next, start)(show)
      case None =>
        val began = System.nanoTime
        val boosted =
          new Boosting(job, rows, bins, choice.gpus, start, folder, show)(
            groundwork,
            cluster,
            scheduler)
            .run(saved.map(_._2))
        val first = boosted.workers.head
        stopwatch.add("bin", (System.nanoTime - began) / 1e9 - first.seconds.map(_._2).sum)
        first.seconds.foreach { case (phase, seconds) => stopwatch.add(phase, seconds) }
        chooser.warn(boosted.workers.flatMap(_.warnings))
        folder.foreach(_.delete())
        Part(choice, boosted)
    }
  }

  /** The device and the workers are those of the last batch. */
  private def report(parts: Seq[Part]): TrainingReport = {
    val Part(choice, boosted) = parts.last
    val reasons =
      Some(choice.reason).filter(_ => plan.devices.isAuto).toList ++ boosted.layout.reason
    val history = parts.map(_.rounds.history).transpose.map { series =>
      new MetricHistory(series.head.dataSet, series.head.metric, series.flatMap(_.values))
    }
    new TrainingReport(
      choice.learner.device.name,
      boosted.layout.parallelism.fold("serial")(_.name),
      boosted.workers.map(_.report),
      reasons.reduceOption(_ + "; " + _),
      stopwatch.seconds,
      history,
      parts.last.rounds.bestIteration,
      parts.flatMap(_.boosted.losses),
      parts.map(_.boosted.resumedRounds).sum,
      ListMap(plan.inactive: _*)
    )
  }
}

private[lightgbm_spark] object Fit {
  private val Attempts = 3
  private val log = LoggerFactory.getLogger("lightgbm_spark")

  /** A batch that is done. Its model has the trees of those before it. */
  private final case class Part(choice: DeviceChoice, boosted: Boosted) {
    def trees: PackedText = boosted.workers.head.modelText.get
    def rounds: Rounds = boosted.workers.head.rounds
  }

  def run(params: EstimatorParams, groundwork: Groundwork, progress: Progress): TrainedModel = {
    val context = groundwork.dataset.sparkSession.sparkContext
    try {
      val plan = TrainingPlan.of(params, groundwork.dataset.schema)
      val shown = if (params.getShowProgress) Some(progress) else None
      new Fit(plan, params.getDelegate, groundwork, shown).run()
    } catch {
      // Whatever failed then is only an echo, and mostly a NullPointerException.
      case NonFatal(_) if context.isStopped =>
        throw new SparkException("The fit ended because its SparkSession was stopped.")
    }
  }
}
