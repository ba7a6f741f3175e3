package lightgbm_spark.metrics

import lightgbm_spark.util.loop

/** What a worker's rows of one data set are measured against. It may have none. */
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

  /** A query weighs as its rows do on average. LightGBM adds them up as floats. */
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
