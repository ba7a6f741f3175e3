package lightgbm_spark.training.worker

import lightgbm_spark.config.Keys
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.util.loop

/**
 * Recovers the raw scores of a data set, by which metrics such as AUC rank the rows of all workers.
 *
 * LightGBM hands out only probabilities, and all scores above 37 have the probability 1. Near 0 a
 * double keeps its precision, though. So the booster is given the data set a second time, with an
 * initial score far below 0, and the scores are read from the tiny probabilities of that copy.
 */
private[training] final class ShiftedScores(
    booster: NativeBooster,
    rows: DatasetFiller,
    plan: TrainingPlan) {
  private val slope =
    if (plan.objective == "cross_entropy") 1 else plan.settings(Keys.Sigmoid)

  rows.setInitScores(-ShiftedScores.Shift / slope)
  private val index = booster.addValidation(rows.dataset)

  /** Returns the raw scores by class and row. All of them are too low by the same amount. */
  def read(): Array[Array[Double]] = {
    val all = booster.outputs(index, rows.dataset.rows)
    for ((scores, k) <- all.zipWithIndex) loop(scores.length) { row =>
      val probability = scores(row) max Double.MinPositiveValue min Math.nextDown(1.0)
      scores(row) =
        (math.log(probability) - math.log1p(-probability)) / slope + rows.initScore(k, row)
    }
    all
  }
}

private[training] object ShiftedScores {

  /** With this shift, scores from -400 to 300 keep their order. */
  private val Shift = 300.0

  /** A random forest needs no shift: its scores are averages of trees, and never approach 37. */
  def areNeeded(plan: TrainingPlan): Boolean =
    Set("binary", "cross_entropy", "multiclassova")(plan.objective) && !plan.settings.isForest &&
      plan.metrics.exists(Set("auc", "average_precision", "auc_mu"))
}
