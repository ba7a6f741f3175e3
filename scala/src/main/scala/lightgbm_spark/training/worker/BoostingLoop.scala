package lightgbm_spark.training.worker

import scala.concurrent.duration._

import lightgbm_spark.MetricHistory
import lightgbm_spark.checkpoint.Round
import lightgbm_spark.config.{Keys, Metrics}
import lightgbm_spark.metrics.EarlyStopping
import lightgbm_spark.util.{refuse, when}

/**
 * The outcome of the boosting loop. Early stopping keeps `bestIteration` iterations. In
 * `stalledRound`, DART dropped trees and then found no split. LightGBM does not put those trees
 * back, so no round can follow.
 */
private[training] final case class TrainedRounds(
    history: Seq[MetricHistory],
    bestIteration: Option[Int],
    stalledRound: Option[Int])

/** The rounds done in all batches so far, and the latest metrics, such as `validation auc`. */
private[lightgbm_spark] final case class Step(rounds: Int, metrics: Seq[(String, Double)])

/** The boosting loop. Every worker has the same metrics, and so stops in the same round. */
private[training] object BoostingLoop {

  /**
   * Boosts until the fit ends, continuing after the `earlier` rounds of a checkpoint. It calls
   * `checkpoint` when one is due, and `show` a few times a second and after the last round.
   */
  def run(
      booster: DistributedBooster,
      context: TrainingContext,
      earlier: Vector[Round],
      callbacks: Option[Callbacks])(
      checkpoint: Vector[Round] => Unit,
      show: Step => Unit): TrainedRounds = {
    import context.plan
    import context.plan.settings
    val names = booster.native.metricNames
    plan.metrics.find(!names.map(Metrics.withoutPosition).contains(_)).foreach { metric =>
      refuse(s"${settings.origin(Keys.Metric)}: the LightGBM library in use has no metric $metric.")
    }
    val ignoresRounding = context.backend.isReproducible || booster.workers > 1
    val stopping = when(plan.patience.nonEmpty)(new EarlyStopping(names, settings, ignoresRounding))
    val timer = new CheckpointTimer(plan.distribution.checkpoints.interval)

    var bestIteration = Option.empty[Int]
    var rounds = Vector.empty[Round]
    var nextStep = Deadline.now
    var stalledRound = Option.empty[Int]
    def goesOn = rounds.size < plan.rounds && bestIteration.isEmpty && stalledRound.isEmpty
    while (goesOn) {
      val number = rounds.size
      val ofThisRound = if (number >= earlier.size) callbacks else None
      ofThisRound.foreach(_.before(number, booster))
      callbacks.foreach(own => booster.changeRate(own.learningRate(number, _)))
      val iterations = booster.native.iterations
      if (number < earlier.size) booster.replayRound()
      val round = earlier.lift(number).getOrElse(next(booster, context))
      rounds :+= round
      bestIteration = stopping.flatMap(
        _.update(number, rounds.size == plan.rounds, round.iterations, round.validation))
      if (settings.isDart && round.iterations == iterations && booster.droppedTrees.exist)
        stalledRound = Some(rounds.size)
      booster.size.check(if (goesOn) plan.rounds - rounds.size else 0)
      val isFinished = round.iterations == iterations || rounds.size < plan.rounds && !goesOn
      ofThisRound.foreach(_.after(number, booster, round, isFinished))
      if (goesOn && number >= earlier.size) timer.ifDue(rounds.size)(checkpoint(rounds))
      if (!goesOn || nextStep.isOverdue()) {
        val training = names.map("training " + _).zip(round.training)
        show(Step(rounds.size, training ++ names.map("validation " + _).zip(round.validation)))
        nextStep = 200.millis.fromNow
      }
    }
    booster.restoreObjective()

    val training =
      if (context.measuresOnlyAtEnd) Seq(booster.trainingMetrics()) else rounds.map(_.training)
    val history = for {
      (dataSet, values) <- Seq("training" -> training, "validation" -> rounds.map(_.validation))
      if values.head.nonEmpty
      (metric, index) <- names.zipWithIndex
    } yield new MetricHistory(dataSet, metric, values.map(_(index)).toVector)
    TrainedRounds(history, bestIteration, stalledRound)
  }

  private def next(booster: DistributedBooster, context: TrainingContext): Round = {
    booster.boost()
    Round(
      booster.native.iterations,
      if (context.measuresTraining) booster.trainingMetrics() else Nil,
      if (context.shape.validationRows > 0) booster.validationMetrics() else Nil
    )
  }

  /**
   * Decides when a checkpoint is due. If `interval` is 0, checkpoints are 5 seconds apart, or
   * further if they would take over 2% of the time.
   */
  private final class CheckpointTimer(interval: Int) {
    private val MinPause = 5.seconds
    private var due = MinPause.fromNow

    def ifDue(rounds: Int)(save: => Unit): Unit =
      if (if (interval == 0) due.isOverdue() else interval > 0 && rounds % interval == 0) {
        val start = Deadline.now
        save
        due = ((Deadline.now - start) * 50 max MinPause).fromNow
      }
  }
}
