package lightgbm_spark.training

import scala.concurrent.duration._

import lightgbm_spark.MetricHistory
import lightgbm_spark.plan.{Metrics, refuse}

/**
 * @param bestIteration how many iterations early stopping keeps
 * @param stalledRound in which DART dropped trees and then found no split. LightGBM does not put
 *   them back, so no round can follow.
 */
private[training] final case class Rounds(
    history: Seq[MetricHistory],
    bestIteration: Option[Int],
    stalledRound: Option[Int])

/** The boosting loop. Every worker has the same metrics, and so stops in the same round. */
private[training] object Rounds {

  /**
   * @param checkpoint is given the rounds so far, when one is due
   * @param show is given a few steps a second, and the last
   */
  def run(booster: TeamBooster, job: Job, earlier: Vector[Round], callbacks: Option[Callbacks])(
      checkpoint: Vector[Round] => Unit,
      show: Step => Unit): Rounds = {
    import job.plan
    import job.plan.settings
    val names = booster.metricNames
    plan.metrics.find(!names.map(Metrics.withoutPosition).contains(_)).foreach { metric =>
      refuse(s"${settings.origin("metric")}: the LightGBM library in use has no metric $metric.")
    }
    val stopping = plan.patience.map {
      new EarlyStopping(
        names,
        _,
        settings.double("early_stopping_min_delta").get,
        settings.isTrue("first_metric_only"),
        ignoresRounding = job.learner == Learner.Cuda || booster.workers > 1
      )
    }
    val pace = new Pace(plan.distribution.checkpoints.interval)

    var bestIteration = Option.empty[Int]
    var rounds = Vector.empty[Round]
    var nextStep = Deadline.now
    var stalledRound = Option.empty[Int]
    def goesOn = rounds.size < plan.rounds && bestIteration.isEmpty && stalledRound.isEmpty
    while (goesOn) {
      val number = rounds.size
      val ofThisRound = callbacks.filter(_ => number >= earlier.size)
      ofThisRound.foreach(_.before(number, booster))
      callbacks.foreach(own => booster.changeRate(own.learningRate(number, _)))
      val iterations = booster.iterations
      val round = if (number < earlier.size) { booster.repeat(); earlier(number) }
      else next(booster, job)
      rounds :+= round
      bestIteration = stopping.flatMap(
        _.update(number, rounds.size == plan.rounds, round.iterations, round.validation))
      if (settings.isDart && round.iterations == iterations && booster.droppedTrees.exist)
        stalledRound = Some(rounds.size)
      booster.growth.check(if (goesOn) plan.rounds - rounds.size else 0)
      ofThisRound.foreach(
        _.after(
          number,
          booster,
          round,
          round.iterations == iterations || rounds.size < plan.rounds && !goesOn))
      if (goesOn && number >= earlier.size) pace.ifDue(rounds.size)(checkpoint(rounds))
      if (!goesOn || nextStep.isOverdue()) {
        val metrics = names.map("training " + _).zip(round.training) ++ names
          .map("validation " + _)
          .zip(round.validation)
        show(Step(rounds.size, metrics))
        nextStep = 200.millis.fromNow
      }
    }
    booster.settle()

    val training =
      if (job.measuresOnlyAtEnd) Seq(booster.trainingMetrics()) else rounds.map(_.training)
    val history = for {
      (dataSet, values) <- Seq("training" -> training, "validation" -> rounds.map(_.validation))
      if values.head.nonEmpty
      (metric, index) <- names.zipWithIndex
    } yield new MetricHistory(dataSet, metric, values.map(_(index)).toVector)
    Rounds(history, bestIteration, stalledRound)
  }

  private def next(booster: TeamBooster, job: Job): Round = {
    booster.boost()
    Round(
      booster.iterations,
      if (job.measuresTraining) booster.trainingMetrics() else Nil,
      if (job.shape.validationRows > 0) booster.validationMetrics() else Nil)
  }

  /** By the clock, checkpoints are 5 seconds apart, or further if they would take over 2% of it. */
  private final class Pace(interval: Int) {
    private val Least = 5.seconds
    private var due = Least.fromNow

    def ifDue(rounds: Int)(save: => Unit): Unit =
      if (if (interval == 0) due.isOverdue() else interval > 0 && rounds % interval == 0) {
        val start = Deadline.now
        save
        due = ((Deadline.now - start) * 50 max Least).fromNow
      }
  }
}
