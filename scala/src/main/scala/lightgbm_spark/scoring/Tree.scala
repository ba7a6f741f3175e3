package lightgbm_spark.scoring

/** One tree in LightGBM's arrays. A child below 0 is the leaf `~child`. */
private[scoring] final class Tree(
    val features: Array[Int],
    val thresholds: Array[Double],
    decisions: Array[Int],
    val left: Array[Int],
    val right: Array[Int],
    val leafValues: Array[Double],
    bitsetStarts: Array[Int],
    bitsets: Array[Int]) {
  import Tree._

  /** Whether every value but NaN goes left if it is not above the threshold. */
  def isByThreshold(node: Int): Boolean =
    (decisions(node) & Categorical) == 0 && (decisions(node) & MissingType) != ZeroIsMissing

  def goesLeft(node: Int, value: Double): Boolean = {
    val decision = decisions(node)
    if ((decision & Categorical) != 0)
      !value.isNaN && hasCategory(thresholds(node).toInt, value.toInt)
    else if (math.abs(value) > ZeroThreshold) value <= thresholds(node)
    else {
      val missing = decision & MissingType
      val isMissing = missing == ZeroIsMissing || (missing == NaNIsMissing && value.isNaN)
      if (isMissing) (decision & DefaultLeft) != 0 else 0.0 <= thresholds(node)
    }
  }

  private def hasCategory(bitset: Int, category: Int): Boolean = {
    val word = bitsetStarts(bitset) + (category >> 5)
    category >= 0 && word < bitsetStarts(bitset + 1) && (bitsets(word) >>> category & 1) != 0
  }
}

private[scoring] object Tree {
  // The bits of decision_type.
  final val Categorical = 1
  private final val DefaultLeft = 2
  private final val MissingType = 12
  private final val ZeroIsMissing = 4
  private final val NaNIsMissing = 8

  final val ZeroThreshold = 1e-35f
}
