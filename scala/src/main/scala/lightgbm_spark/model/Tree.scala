package lightgbm_spark.model

import scala.collection.mutable

import lightgbm_spark.util.loop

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

  /** For each node, its threshold in the form that `Splits.sideOf` compares. */
  private[model] val limits: Array[Double] = thresholds.map(Splits.comparableThreshold)

  /** For each categorical node, the bits of the codes that go left, and then a word of zeros. */
  lazy val sets: Array[Array[Int]] = Array.tabulate(features.length) { node =>
    val bitset = thresholds(node).toInt
    if (isCategorical(node)) bitsets.slice(bitsetStarts(bitset), bitsetStarts(bitset + 1)) :+ 0
    else Array.emptyIntArray
  }

  /** The codes that a categorical split sends left. */
  def categoriesOf(node: Int): Array[Int] = {
    val (set, codes) = (sets(node), new mutable.ArrayBuilder.ofInt)
    loop(set.length) { word =>
      var rest = set(word)
      while (rest != 0) {
        codes += 32 * word + Integer.numberOfTrailingZeros(rest)
        rest &= rest - 1
      }
    }
    codes.result()
  }

  def readingOf(node: Int): Reading.Value = {
    val isLeft = (decisions(node) & DefaultLeft) != 0
    decisions(node) & MissingType match {
      case _ if isCategorical(node) => Reading.Category
      case ZeroIsMissing => if (isLeft) Reading.ZeroLeft else Reading.ZeroRight
      case NaNIsMissing => if (isLeft) Reading.NanLeft else Reading.NanRight
      case _ => Reading.NanAsZero
    }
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

  /** Edge 0 leads to the root, and the edges `2n + 1` and `2n + 2` to the children of node `n`. */
  def childOf(edge: Int): Int =
    if (edge == 0) root else if (edge % 2 == 1) left(edge / 2) else right(edge / 2 - 1)

  def leafOf(row: Int => Double): Int = {
    var node = root
    while (node >= 0) node = if (goesLeft(node, row(features(node)))) left(node) else right(node)
    ~node
  }

  /** Returns the output of a leaf, for a row that gives the value of each feature. */
  def outputOf(leaf: Int, row: Int => Double): Double =
    linear.fold(leafValues(leaf))(_.output(leaf, row, leafValues(leaf)))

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
