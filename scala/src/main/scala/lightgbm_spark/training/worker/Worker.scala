package lightgbm_spark.training.worker

import lightgbm_spark.WorkerReport
import lightgbm_spark.backend.{AttemptInput, ScoreCheck, TrainerInput, Transport, Workload}
import lightgbm_spark.checkpoint.{Checkpoint, Round}
import lightgbm_spark.cluster.{ExecutorEnv, Location, NativeMemory}
import lightgbm_spark.data.block.SampledRows
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.metrics.Targets
import lightgbm_spark.model.{ImportedText, ModelText}
import lightgbm_spark.scheduling.WorkerContext
import lightgbm_spark.training.python.PythonProcess
import lightgbm_spark.util.{ParallelMap, Resources, Stopwatch, Utf8Text, refuse, when}

/** What a worker returns to the driver. Only the first worker sends `modelText`. */
private[training] final case class WorkerResult(
    modelText: Option[Utf8Text],
    rounds: TrainedRounds,
    report: WorkerReport,
    transport: Option[Transport],
    warnings: Seq[String],
    seconds: Seq[(String, Double)])

/**
 * Trains in one worker's task: loads its rows, boosts in step with the other workers, and verifies
 * the trees. One thread makes all of its calls to LightGBM.
 */
private[training] final class Worker(
    context: TrainingContext,
    attempt: AttemptInput,
    executor: ExecutorEnv,
    worker: WorkerContext,
    owned: Resources) {
  import attempt.{bins, earlierModel, partitioning}
  import context.{backend, plan, shape}

  private val rank = worker.communicator.rank
  private val trainer =
    backend.open(TrainerInput(plan, shape, attempt, executor, worker.communicator, owned))
  // Its threads write to the trainer's memory, so it is added later and closed earlier.
  private val inParallel = owned.add(new ParallelMap(executor.threads(plan.settings)))
  private val stopwatch = new Stopwatch
  private val callbacks =
    context.delegation.map(new Callbacks(_, context, rank, trainer.session.params))

  private val python = plan.python
    .filter(own => own.hasObjective || own.hasMetrics && rank == 0)
    .map(own => owned.add(new PythonProcess(own, () => worker.heartbeat())))

  def train(input: WorkerInput): WorkerResult = {
    checkMemory()
    lazy val sample = {
      val parts = inParallel(input.sample)(_()).flatMap { own => worker.heartbeat(); own }
      parts.toVector.sortBy(_.indices.head)
    }
    val booster = stopwatch.time("load") {
      def load = WorkerData.load(trainer, worker, input, sample, inParallel)
      createBooster(callbacks.fold(load)(_.aroundLoading(load)))
    }
    val rounds = stopwatch.time("boost") {
      val ofPython = when(plan.hasPythonCallbacks)(new PythonCallbacks(booster, context, worker))
      BoostingLoop.run(booster, context, attempt.earlierRounds, callbacks, ofPython)(
        checkpoint(_, booster.native),
        step => if (rank == 0) worker.sendToDriver(step))
    }
    trainer.finishBoosting()
    lazy val allTrees = finite(booster.native.modelText(0))
    if (context.rawSample.nonEmpty)
      stopwatch.time("verify")(verify(booster, rounds, allTrees, sample))
    val stall = rounds.stalledRound.map { number =>
      s"The fit ended in round $number, in which DART dropped trees and then found no split. " +
        "LightGBM cannot go on from that. The model has all trees as they were before that round."
    }
    val warnings = ExecutorEnv.warningsOf(trainer.session.selection) ++ worker.warnings ++
      trainer.transport.flatMap(_.warning) ++ stall
    val text = when(rank == 0)(modelText(booster, rounds, allTrees))
    WorkerResult(text, rounds, report, trainer.transport, warnings, stopwatch.seconds)
  }

  private def checkMemory(): Unit = {
    val share = shape.copy(rows(isValidation = false), rows(isValidation = true))
    val held = partitioning.columns(rank).fold(bins.features)(_.map(bins.features))
    val bytes = backend.memoryNeeded(Workload(plan, share, held.toSeq))
    NativeMemory.here.checkWorker(bytes, executor.share.workers).foreach(worker.sendToDriver)
  }

  private def rows(isValidation: Boolean) = partitioning.rows(rank, isValidation).toLong

  private def createBooster(data: WorkerData): DistributedBooster = {
    import data.{training, validation}
    val native = trainer.collectives.checked(
      owned.add(trainer.createBooster(training.dataset, training.targets)))
    earlierModel.foreach(own => native.continueFrom(ImportedText.forMerge(own.text)))
    val validationIndex = validation.map(held => native.addValidation(held.dataset))
    // The training scores of a resumed forest lack the earlier trees, and DART's lack those that it
    // has dropped. The scores that LightGBM keeps for a validation set have neither fault.
    val measuresTraining = context.measuresTraining || context.measuresOnlyAtEnd
    val isResumedForest = plan.settings.isForest && earlierModel.nonEmpty
    val trainingIndex =
      if (!measuresTraining || !(isResumedForest || plan.settings.isDart)) 0
      else {
        if (isResumedForest) training.setInitScores()
        native.addValidation(training.dataset)
      }
    val shifts = partitioning.splitsRows && ShiftedScores.areNeeded(plan)
    def shifted(rows: Option[DatasetFiller]) =
      if (shifts) rows.map(new ShiftedScores(native, _, plan)) else None
    new DistributedBooster(native, trainer, context, worker, python)(
      EvalSet(Some(trainingIndex), training.targets, shifted(when(measuresTraining)(training))),
      EvalSet(validationIndex, validation.fold(Targets.Empty)(_.targets), shifted(validation))
    )
  }

  private def checkpoint(rounds: Vector[Round], native: NativeBooster): Unit =
    if (rank == 0 && backend.noCheckpointReason(plan).isEmpty)
      worker.sendToDriver(Checkpoint(rounds, trainer.checkpoint(native)))

  private def modelText(
      booster: DistributedBooster,
      rounds: TrainedRounds,
      allTrees: => String): Utf8Text = {
    val text =
      if (rounds.stalledRound.nonEmpty) finite(booster.droppedTrees.putBack)
      else rounds.bestIteration.fold(allTrees)(best => finite(booster.native.modelText(best)))
    booster.size.requireRoom(text)
    new Utf8Text(trainer.restoreSettings(text))
  }

  private def verify(
      booster: DistributedBooster,
      rounds: TrainedRounds,
      allTrees: => String,
      sample: Seq[SampledRows]): Unit = {
    // The check needs exactly the trees whose scores the booster has added up.
    val text =
      if (rounds.stalledRound.nonEmpty) finite(booster.droppedTrees.leftOut)
      else allTrees
    val range = partitioning.asInstanceOf[Partitioning.Contiguous].range(rank)
    for (mismatch <- ScoreCheck.run(booster.native, text, sample, plan, range, inParallel))
      refuse(
        s"The ${backend.name} on ${Location.here} trained on wrong scores: $mismatch. " +
          """The model was discarded. Set deviceType="cpu".""")
  }

  private def finite(text: String): String =
    if (ModelText.hasFiniteLeaves(text)) text
    else
      refuse(
        "The trees have values that are not finite. Lower learningRate, or scale the labels or the weights.")

  private def report: WorkerReport = {
    import trainer.session.selection.{file, hardware, source}
    val traffic = trainer.traffic
    new WorkerReport(
      Location.here.host,
      hardware.name,
      backend.name,
      source.describe(file.path),
      file.sha256,
      rows(isValidation = false),
      Some(Location.here.executor),
      Some(executor.threads(plan.settings)),
      when(hardware.deviceId >= 0)(hardware.deviceId),
      trainer.binBytes,
      traffic.bytesSent,
      traffic.exchanges
    )
  }
}
