package lightgbm_spark.scoring

import lightgbm_spark.model.Forest
import lightgbm_spark.util.loop

/**
 * Computes a classifier's raw predictions, probabilities and predictions in MLlib's layout, which
 * has two values for a binary model. Each array holds one row, or one row after another.
 */
private[lightgbm_spark] object ClassifierOutputs {
  def classes(forest: Forest): Int = forest.outputCount max 2

  def raw(forest: Forest, scores: Array[Double]): Array[Double] =
    if (forest.isMulticlass) scores else withComplements(scores, sum = -0.0)

  def probabilities(forest: Forest, raw: Array[Double]): Array[Double] =
    if (forest.isMulticlass) forest.outputs(raw)
    else {
      val scores = new Array[Double](raw.length / 2)
      loop(scores.length)(row => scores(row) = raw(2 * row + 1))
      withComplements(forest.outputs(scores), sum = 1)
    }

  /** Returns each row's first class with the highest score, or highest probability / threshold. */
  def predicted(
      forest: Forest,
      raw: Array[Double],
      thresholds: Option[Seq[Double]]): Array[Double] = {
    val count = classes(forest)
    val ranks = thresholds.map(_.toArray).fold(raw) { limits =>
      val shares = probabilities(forest, raw)
      loop(shares.length)(at => if (shares(at) != 0) shares(at) /= limits(at % count))
      shares
    }
    val predicted = new Array[Double](raw.length / count)
    loop(predicted.length) { row =>
      var best = 0
      loop(1, count)(own => if (ranks(row * count + own) > ranks(row * count + best)) best = own)
      predicted(row) = best.toDouble
    }
    predicted
  }

  private def withComplements(values: Array[Double], sum: Double): Array[Double] = {
    val pairs = new Array[Double](2 * values.length)
    loop(values.length) { row =>
      pairs(2 * row) = sum - values(row)
      pairs(2 * row + 1) = values(row)
    }
    pairs
  }
}
