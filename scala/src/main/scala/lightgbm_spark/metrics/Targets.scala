package lightgbm_spark.metrics

import lightgbm_spark.util.loop

/** The labels, weights and query sizes of a worker's rows of one data set. It may be empty. */
private[lightgbm_spark] final case class Targets(
    labels: Array[Float],
    weights: Option[Array[Float]],
    querySizes: Array[Int]) {
  def rows: Int = labels.length
  def weight(row: Int): Double = if (weights.isEmpty) 1.0 else weights.get(row).toDouble

  def weightedSum(value: Int => Double): Double = {
    var sum = 0.0
    loop(rows)(row => sum += weight(row) * value(row))
    sum
  }

  /** Sums the queries' weights. Each is the mean of its rows', added as floats as in LightGBM. */
  def weightOfQueries: Double = weights.fold(querySizes.length.toDouble) { all =>
    val starts = querySizes.scanLeft(0)(_ + _)
    querySizes.indices
      .map(q => (all.slice(starts(q), starts(q + 1)).sum / querySizes(q).toFloat).toDouble)
      .sum
  }
}

private[lightgbm_spark] object Targets {
  val Empty: Targets = Targets(Array.empty, None, Array.empty)
}
