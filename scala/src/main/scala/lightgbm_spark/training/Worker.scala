package lightgbm_spark.training

import lightgbm_spark.WorkerReport
import lightgbm_spark.data.{Bins, Block, Division, SampledRows}
import lightgbm_spark.loader._
import lightgbm_spark.metrics.{InitialScore, Targets}
import lightgbm_spark.plan.refuse
import lightgbm_spark.scheduling.{Crew, Site}

/** @param modelText only from the first worker */
private[training] final case class WorkerResult(
    modelText: Option[String],
    rounds: Rounds,
    report: WorkerReport,
    warnings: Seq[String],
    seconds: Seq[(String, Double)])

/** What all workers of an attempt start from. */
private[training] final case class Assignment(
    bins: Bins,
    layout: Layout,
    checkpoint: Option[Checkpoint])

/** The task that holds the bins and boosts. All of its native calls are made by one thread. */
private[training] final class Worker(
    job: Job,
    assignment: Assignment,
    executor: Executor,
    crew: Crew) {
  import assignment.{bins, checkpoint}
  import assignment.layout.division
  import crew.team
  import job.plan.settings

  private val isOurs = job.learner == Learner.Cuda
  private val earlierRounds = checkpoint.fold(Vector.empty[Round])(_.rounds)
  private val earlierModel =
    checkpoint.map(_.trees).collect { case model: Checkpoint.ModelText => model.text }
  private val columns = division.columns(team.rank)
  private val session = job.open(executor, networkParams ++ freshSeeds: _*)
  private val library = session.selection.library
  private val stopwatch = new Stopwatch

  /** @param sample the rows of [[Job.workerSample]] that this worker holds */
  def train(sample: Seq[SampledRows], blocks: Iterator[Block]): WorkerResult =
    closing(new Resources) { owned =>
      val warnings = NativeMemory.check(job, bins, division, team.rank, executor.seat.workers)
      owned.add[AutoCloseable](() => library.releaseThreads())
      if (isOurs) library.takeBinBytes()
      val (training, validation) = stopwatch.time("load")(load(sample, blocks, owned))
      val collectives = owned.add(new Collectives(library, team))
      val journal = Some(earlierJournal)
        .filter(_ => isOurs)
        .map(numbers => owned.add(new Journal(library, numbers)))
      join(collectives, training.targets)
      val native = stopwatch.time("load") {
        collectives.checked(owned.add(new NativeBooster(training.dataset, session.params)))
      }
      val booster = stopwatch.time("load")(prepare(native, collectives, training, validation))

      val rounds = stopwatch.time("boost") {
        Rounds.run(booster, job, earlierRounds) { rounds =>
          def trees = journal.fold[Checkpoint.Trees](new Checkpoint.ModelText(native.modelText(0)))(
            kept => new Checkpoint.Journal(kept.numbers))
          if (team.rank == 0 && job.learner.againstCheckpoints(job.plan).isEmpty)
            crew.tellDriver(Checkpoint(rounds, trees))
        }
      }
      val text =
        Some(team.rank).filter(_ == 0).map(_ => native.modelText(rounds.bestIteration.getOrElse(0)))
      if (job.device == Device.Cuda) stopwatch.time("verify")(verify(native, sample))
      WorkerResult(
        text,
        rounds,
        report,
        Executor.warningsOf(session.selection) ++ warnings ++ crew.warnings,
        stopwatch.seconds.toList)
    }

  private def networkParams: Seq[(String, String)] =
    assignment.layout.parallelism.filter(_ => !isOurs).toList.flatMap { parallelism =>
      Seq("tree_learner" -> parallelism.key, "num_machines" -> team.size.toString)
    }

  /** LightGBM's generators start afresh, and with their old seeds would repeat the first draws. */
  private def freshSeeds: Seq[(String, String)] =
    Seq("bagging_seed", "feature_fraction_seed", "extra_seed", "objective_seed")
      .filter(_ => earlierModel.nonEmpty)
      .map(key =>
        key -> ((
          key,
          settings.text(key),
          settings.text("seed"),
          earlierRounds.size).## >>> 8).toString)

  private def earlierJournal: Array[Double] =
    checkpoint
      .map(_.trees)
      .collect { case journal: Checkpoint.Journal => journal.numbers }
      .getOrElse(Array.empty)

  private def load(
      sample: Seq[SampledRows],
      blocks: Iterator[Block],
      owned: Resources): (DatasetFiller, Option[DatasetFiller]) = {
    val reference = columns.fold(bins.reference)(bins.referenceStoring)
    def ofReference(rows: Int) =
      NativeDataset.fromReference(library, reference, rows, session.params)
    val rows = division.rows(team.rank, isValidation = false)
    // A serialized reference forgets its device, and the upstream CUDA learner then follows a null
    // pointer. The same library finds the same bins in the same sample.
    val training = owned.add(
      if (job.learner == UpstreamCudaLearner)
        BinFinder.emptyDataset(sample.iterator, rows, job, session)
      else ofReference(rows))
    // A sibling would make room for every column.
    val validation = Some(division.rows(team.rank, isValidation = true))
      .filter(_ > 0)
      .map(rows => owned.add(if (columns.isEmpty) training.sibling(rows) else ofReference(rows)))
    if (job.plan.slots.names.nonEmpty) training.setFeatureNames(job.plan.slots.namesForModelText)

    val hasScores = job.plan.columns.initScore.nonEmpty || earlierModel.nonEmpty
    val fillers = (training +: validation.toSeq).map(
      new DatasetFiller(_, bins.features, columns, job, hasScores))
    blocks.foreach { block =>
      crew.pulse()
      fillers(if (block.isValidation) 1 else 0).add(block)
    }
    // A random forest refuses to start from scores, and needs none to grow its trees.
    fillers.drop(if (isResumedForest) 1 else 0).foreach(_.setInitScores())
    fillers.foreach(_.finish())
    (fillers.head, fillers.lift(1))
  }

  private def isResumedForest = settings.isForest && earlierModel.nonEmpty

  private def join(collectives: Collectives, targets: Targets): Unit =
    if (team.size == 1) ()
    else if (isOurs)
      collectives.joinCudaTeam(
        columns.fold(Array.empty[Boolean])(own => Array.tabulate(job.shape.width)(own.toSet)))
    else collectives.joinNetwork(InitialScore.of(job.plan, team, targets))

  private def prepare(
      native: NativeBooster,
      collectives: Collectives,
      training: DatasetFiller,
      validation: Option[DatasetFiller]): TeamBooster = {
    earlierModel.foreach(native.continueFrom)
    validation.foreach(held => native.addValidation(held.dataset))
    // The training scores of a resumed forest lack the earlier trees, and a read of DART's drops
    // trees. Those that LightGBM keeps for a validation set have neither fault.
    val needsSecondScores = (job.measuresTraining || job.measuresOnlyAtEnd) &&
      (isResumedForest || (settings.isDart && division.splitsRows))
    if (needsSecondScores) {
      if (isResumedForest) training.setInitScores()
      native.addValidation(training.dataset)
    }
    new TeamBooster(
      native,
      collectives,
      crew,
      job,
      division.splitsRows,
      Measured(Some(if (needsSecondScores) validation.size + 1 else 0), training.targets),
      Measured(validation.map(_ => 1), validation.fold(Targets.Empty)(_.targets))
    )
  }

  private def verify(booster: NativeBooster, sample: Seq[SampledRows]): Unit = {
    val first = division.asInstanceOf[Division.InOrder].firstRow(team.rank)
    ScoreCheck
      .run(booster, sample, job, first, division.rows(team.rank, isValidation = false))
      .foreach { mismatch =>
        refuse(
          s"The ${job.learner.name} on ${Site.here} trained on wrong scores: $mismatch. " +
            """The model was discarded. Set deviceType="cpu".""")
      }
  }

  private def report: WorkerReport = {
    import session.selection.{file, hardware, source}
    new WorkerReport(
      Site.here.host,
      hardware.name,
      job.learner.name,
      source.describe(file.path),
      file.sha256,
      division.rows(team.rank, isValidation = false).toLong,
      Some(Site.here.executor),
      Some(executor.threads(settings)),
      Some(hardware.deviceId).filter(_ >= 0),
      if (isOurs) Some(library.takeBinBytes()) else None,
      crew.bytesSent,
      crew.exchanges
    )
  }
}
