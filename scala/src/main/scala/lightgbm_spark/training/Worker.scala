package lightgbm_spark.training

import lightgbm_spark.WorkerReport
import lightgbm_spark.data.{Block, Division, PackedText, SampledRows}
import lightgbm_spark.loader._
import lightgbm_spark.metrics.{InitialScore, Targets}
import lightgbm_spark.plan.{Parallelism, Settings, refuse}
import lightgbm_spark.scheduling.{Crew, Site}
import lightgbm_spark.scoring.ForeignText

/** @param modelText only from the first worker */
private[training] final case class WorkerResult(
    modelText: Option[PackedText],
    rounds: Rounds,
    report: WorkerReport,
    warnings: Seq[String],
    seconds: Seq[(String, Double)])

/** The task that holds the bins and boosts. All of its native calls are made by one thread. */
private[training] final class Worker(
    job: Job,
    assignment: Assignment,
    executor: Executor,
    crew: Crew,
    owned: Resources) {
  import assignment.{bins, division, earlierJournal, earlierModel, earlierRounds, resumedModel}
  import crew.team
  import job.plan.settings

  private val isOurs = job.learner == Learner.Cuda
  private val ballot = assignment.layout.parallelism.filter(_ == Parallelism.Voting).map { _ =>
    new Ballot(bins.usedColumns.toSet, settings.int("top_k").get)
  }
  private val session = job.open(executor, networkParams ++ freshSeeds, withOwnGains)
  private val library = session.selection.library
  private val stopwatch = new Stopwatch
  private val callbacks = job.delegation.map(new Callbacks(_, job, team.rank, session.params))

  /** @param sample the rows of [[Job.workerSample]] that this worker holds */
  def train(sample: Seq[SampledRows], blocks: Iterator[Block]): WorkerResult = {
    NativeMemory
      .check(job, bins, division, team.rank, executor.seat.workers)
      .foreach(crew.tellDriver)
    owned.add[AutoCloseable](() => library.releaseUnused())
    if (isOurs) library.takeBinBytes()
    val collectives = owned.add(new Collectives(library, team))
    if (isOurs && team.size > 1) collectives.joinCudaTeam(heldColumns)
    def load = WorkerData.load(job, assignment, session, crew, owned)(sample, blocks)
    val WorkerData(training, validation) =
      stopwatch.time("load")(callbacks.fold(load)(_.aroundLoading(load)))
    val journal = if (isOurs) Some(owned.add(new Journal(library, earlierJournal))) else None
    if (!isOurs && team.size > 1)
      collectives.joinNetwork(InitialScore.of(job.plan, team, training.targets), ballot)
    val native = stopwatch.time("load") {
      collectives.checked(owned.add(new NativeBooster(training.dataset, session.params)))
    }
    val booster = stopwatch.time("load")(prepare(native, collectives, training, validation))

    val rounds = stopwatch.time("boost") {
      Rounds.run(booster, job, earlierRounds, callbacks)(
        checkpoint(_, native, journal),
        step => if (team.rank == 0) crew.tellDriver(step))
    }
    if (job.device == Device.Cuda)
      stopwatch.time("verify")(verify(native, scoredText(booster, rounds), sample))
    val stall = rounds.stalledRound.map { number =>
      s"The fit ended in round $number, in which DART dropped trees and then found no split. " +
        "LightGBM cannot go on from that. The model has all trees as they were before that round."
    }
    WorkerResult(
      if (team.rank == 0) Some(modelText(booster, rounds)) else None,
      rounds,
      report,
      Executor.warningsOf(session.selection) ++ crew.warnings ++ stall,
      stopwatch.seconds.toList
    )
  }

  private def withOwnGains(shared: LightGBM): LightGBM =
    if (job.plan.columns.query.isEmpty) shared
    else {
      val gains = Settings(settings.byKey.filter(_._1 == "label_gain")).render()
      owned.add(shared.rankers.lease(gains)).library
    }

  private def networkParams: Seq[(String, String)] =
    assignment.layout.parallelism.filter(_ => !isOurs).toList.flatMap { parallelism =>
      Seq("tree_learner" -> parallelism.key, "num_machines" -> team.size.toString) ++
        ballot.map("top_k" -> _.size.max(1).toString) ++
        // Every message has room for so many, though no split can have more than there are bins.
        settings.int("max_cat_threshold").map { most =>
          "max_cat_threshold" -> (most min bins.features.foldLeft(1024)(_ max _.count)).toString
        }
    }

  /** LightGBM's generators start afresh, and with their old seeds would repeat the first draws. */
  private def freshSeeds: Seq[(String, String)] =
    for {
      key <- Seq("bagging_seed", "feature_fraction_seed", "extra_seed", "objective_seed")
      if resumedModel.nonEmpty
      hash = (key, settings.text(key), settings.text("seed"), earlierRounds.size).##
    } yield key -> (hash >>> 8).toString

  private def checkpoint(
      rounds: Vector[Round],
      native: NativeBooster,
      journal: Option[Journal]): Unit =
    if (team.rank == 0 && job.learner.againstCheckpoints(job.plan).isEmpty) {
      val trees = journal match {
        case Some(kept) => new Checkpoint.Journal(kept.numbers)
        case None => new Checkpoint.ModelText(new PackedText(native.modelText(0)))
      }
      crew.tellDriver(Checkpoint(rounds, trees))
    }

  /** With the `top_k` by which the votes were counted, not the one that LightGBM was told. */
  private def modelText(booster: TeamBooster, rounds: Rounds): PackedText = {
    val text =
      if (rounds.stalledRound.nonEmpty) booster.droppedTrees.putBack
      else booster.modelText(rounds.bestIteration.getOrElse(0))
    booster.growth.requireRoom(text)
    requireFinite(text)
    new PackedText(ballot.foldLeft(text) { (own, all) =>
      own.replace(s"\n[top_k: ${all.size}]", s"\n[top_k: ${settings.int("top_k").get}]")
    })
  }

  /** The trees whose scores the booster has added up. */
  private def scoredText(booster: TeamBooster, rounds: Rounds): String = {
    val text =
      if (rounds.stalledRound.nonEmpty) booster.droppedTrees.leftOut else booster.modelText(0)
    requireFinite(text)
    text
  }

  private def requireFinite(text: String): Unit =
    if (Worker.LeafThatIsNoNumber.findFirstIn(text).nonEmpty)
      refuse(
        "The trees have values that are not finite. Lower learningRate, or scale the labels or the weights.")

  private def isResumedForest = settings.isForest && earlierModel.nonEmpty

  private def heldColumns: Array[Boolean] =
    division
      .columns(team.rank)
      .fold(Array.empty[Boolean])(own => Array.tabulate(job.shape.width)(own.toSet))

  private def prepare(
      native: NativeBooster,
      collectives: Collectives,
      training: DatasetFiller,
      validation: Option[DatasetFiller]): TeamBooster = {
    earlierModel.foreach(own => native.continueFrom(ForeignText.forMerge(own.text)))
    val validationIndex = validation.map(held => native.addValidation(held.dataset))
    // The training scores of a resumed forest lack the earlier trees, and DART's lack those that it
    // has dropped. Those that LightGBM keeps for a validation set have neither fault.
    val measuresTraining = job.measuresTraining || job.measuresOnlyAtEnd
    val trainingIndex =
      if (!measuresTraining || !(isResumedForest || settings.isDart)) 0
      else {
        if (isResumedForest) training.setInitScores()
        native.addValidation(training.dataset)
      }
    def shifted(rows: Option[DatasetFiller]) = rows
      .filter(_ => division.splitsRows && ShiftedScores.areNeeded(job.plan))
      .map(new ShiftedScores(native, _, job.plan))
    val earlierBytes = earlierModel.fold(0L)(_.bytes.length.toLong)
    new TeamBooster(
      native,
      collectives,
      crew,
      job,
      new ModelGrowth(job, bins, native, executor.modelLimit, earlierBytes),
      division.splitsRows,
      Measured(
        Some(trainingIndex),
        training.targets,
        shifted(Some(training).filter(_ => measuresTraining))),
      Measured(validationIndex, validation.fold(Targets.Empty)(_.targets), shifted(validation))
    )
  }

  private def verify(booster: NativeBooster, text: String, sample: Seq[SampledRows]): Unit = {
    val first = division.asInstanceOf[Division.InOrder].firstRow(team.rank)
    ScoreCheck
      .run(booster, text, sample, job, first, division.rows(team.rank, isValidation = false))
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

private object Worker {
  private val LeafThatIsNoNumber = "\nleaf_value=[^\nin]*+[in]".r
}
