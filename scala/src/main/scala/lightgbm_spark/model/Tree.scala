package lightgbm_spark.model

import org.apache.spark.ml.linalg.Vector

/**
 * One tree, in LightGBM's arrays. A child below 0 is the leaf `~child`. A text that was cut down
 * for serving may have no `statistics`.
 */
private[lightgbm_spark] final class Tree(
    val features: Array[Int],
    val thresholds: Array[Double],
    decisions: Array[Int],
    val left: Array[Int],
    val right: Array[Int],
    val leafValues: Array[Double],
    bitsetStarts: Array[Int],
    bitsets: Array[Int],
    val statistics: Option[Tree.Statistics],
    private[model] val linear: Option[LinearLeaves]) {
  import Tree._

  def isCategorical(node: Int): Boolean = (decisions(node) & Categorical) != 0

  /** The codes that a categorical split sends left. */
  def categoriesOf(node: Int): Array[Int] = {
    val bitset = thresholds(node).toInt
    (bitsetStarts(bitset) until bitsetStarts(bitset + 1)).iterator
      .filter(bitsets(_) != 0)
      .flatMap { word =>
        (0 until 32)
          .filter(bit => (bitsets(word) >>> bit & 1) != 0)
          .map(32 * (word - bitsetStarts(bitset)) + _)
      }
      .toArray
  }

  /** Whether every value but NaN goes left if it is not above the threshold. */
  def isByThreshold(node: Int): Boolean =
    !isCategorical(node) && (decisions(node) & MissingType) != ZeroIsMissing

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

  def root: Int = if (features.isEmpty) ~0 else 0

  def leafOf(row: Vector): Int = {
    var node = root
    while (node >= 0) node = if (goesLeft(node, row(features(node)))) left(node) else right(node)
    ~node
  }

  def outputOf(row: Vector): Double = {
    val leaf = leafOf(row)
    linear.fold(leafValues(leaf))(_.output(leaf, row, leafValues(leaf)))
  }

  def isFinite: Boolean =
    leafValues.forall(math.abs(_) <= Double.MaxValue) && linear.forall(_.isFinite)

  private def hasCategory(bitset: Int, category: Int): Boolean = {
    val word = bitsetStarts(bitset) + (category >> 5)
    category >= 0 && word < bitsetStarts(bitset + 1) && (bitsets(word) >>> category & 1) != 0
  }
}

private[lightgbm_spark] object Tree {

  /** The gain of each split, and the training rows that reached each node and leaf. */
  final class Statistics(
      val gains: Array[Double],
      nodeRows: Array[Double],
      leafRows: Array[Double]) {
    def rowsOf(node: Int): Double = if (node < 0) leafRows(~node) else nodeRows(node)
  }

  // The bits of decision_type.
  final val Categorical = 1
  private final val DefaultLeft = 2
  private final val MissingType = 12
  private final val ZeroIsMissing = 4
  private final val NaNIsMissing = 8

  final val ZeroThreshold = 1e-35f
}
