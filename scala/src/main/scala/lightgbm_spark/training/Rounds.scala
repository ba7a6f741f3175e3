package lightgbm_spark.training

import scala.collection.mutable.ArrayBuffer

import lightgbm_spark.MetricHistory
import lightgbm_spark.loader.NativeBooster
import lightgbm_spark.plan.{Metrics, refuse}
import org.apache.spark.{TaskContext, TaskKilledException}

/** @param bestIteration how many iterations early stopping keeps */
private[training] final case class Rounds(history: Seq[MetricHistory], bestIteration: Option[Int])

/** The boosting loop. */
private[training] object Rounds {
  def run(booster: NativeBooster, job: Job): Rounds = {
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
        settings.isTrue("first_metric_only"))
    }
    val (training, validation) =
      (ArrayBuffer.empty[Array[Double]], ArrayBuffer.empty[Array[Double]])

    var bestIteration = Option.empty[Int]
    var round = 0
    while (round < plan.rounds && bestIteration.isEmpty) {
      if (TaskContext.get().isInterrupted()) throw new TaskKilledException("The fit was cancelled.")
      if (!booster.boost() && settings.isDart) refuseDroppedTrees(booster, round)
      if (settings.isTrue("is_provide_training_metric")) training += booster.trainingMetrics()
      if (job.shape.validationRows > 0) validation += booster.validationMetrics()
      bestIteration = stopping.flatMap(
        _.update(round, round == plan.rounds - 1, booster.iterations, validation.last))
      round += 1
    }
    val asksForMetrics = Seq("metric", "eval_at").exists(settings.changedFrom(_, "").nonEmpty)
    if (asksForMetrics && training.isEmpty && validation.isEmpty)
      training += booster.trainingMetrics()

    val history = for {
      (dataSet, rounds) <- Seq("training" -> training, "validation" -> validation)
      if rounds.nonEmpty
      (metric, index) <- names.zipWithIndex
    } yield new MetricHistory(dataSet, metric, rounds.map(_(index)).toVector)
    Rounds(history, bestIteration)
  }

  /** DART drops a tree by negating it, and LightGBM leaves it so when the round finds no split. */
  private def refuseDroppedTrees(booster: NativeBooster, round: Int): Unit =
    if (booster.modelText(0).contains("\nshrinkage=-")) {
      refuse(
        s"In round ${round + 1} DART dropped trees and then found no split, after which LightGBM " +
          "cannot put them back. Lower minGainToSplit or minDataInLeaf, or raise featureFraction.")
    }
}
