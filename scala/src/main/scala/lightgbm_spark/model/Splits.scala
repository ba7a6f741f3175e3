package lightgbm_spark.model

import java.lang.Double.doubleToRawLongBits
import java.util.Arrays.binarySearch

/** How a split treats missing values. The order is that of `Reading` in kernels/predict_ops.h. */
private[lightgbm_spark] object Reading extends Enumeration {
  val NanAsZero, NanLeft, NanRight, ZeroLeft, ZeroRight, Category = Value
}

/**
 * Lists what the trees of a forest read, for scoring in batches. A batch has a *column* for each
 * feature that the trees use. A *view* is a column together with one way to read it, so that
 * missing values are dealt with once for all splits of that view.
 */
private[lightgbm_spark] final class Splits(trees: Array[Tree]) {
  import Splits.View

  /** The feature of each column, in ascending order. */
  val features: Array[Int] =
    trees.flatMap(tree => tree.features ++ tree.linear.toSeq.flatMap(_.features)).distinct.sorted

  def columnOf(feature: Int): Int = binarySearch(features, feature)

  private def viewsOf(tree: Tree) =
    Array.tabulate(tree.features.length)(node =>
      View(columnOf(tree.features(node)), tree.readingOf(node)))

  /** The views, from the one with the most splits to the one with the fewest. */
  val views: Array[View] = {
    val counts = trees.flatMap(viewsOf).groupBy(identity).toArray
    counts.sortBy { case (view, all) => (-all.length, view.column, view.reading) }.map(_._1)
  }

  /** For each node of each tree, the index of its view. */
  val viewOf: Array[Array[Int]] = {
    val indexes = views.zipWithIndex.toMap
    trees.map(viewsOf(_).map(indexes))
  }
}

private[lightgbm_spark] object Splits {
  final case class View(column: Int, reading: Reading.Value)

  /**
   * Returns 0 if a value goes left, or 1 if it goes right, without a branch. Both numbers must have
   * gone through the methods below. A missing value is an infinity, which no threshold is.
   */
  private[model] def sideOf(threshold: Double, value: Double): Int =
    (doubleToRawLongBits(threshold - value) >>> 63).toInt

  /** Halves a value, which is exact and makes room for the real infinities among finite numbers. */
  private[model] def comparable(value: Double): Double =
    if (Math.abs(value) <= Double.MaxValue) value / 2 else Math.copySign(Double.MaxValue, value)

  /** LightGBM reads a tiny value as zero, so only the sign of a tiny threshold counts. */
  private[model] def comparableThreshold(threshold: Double): Double =
    if (Math.abs(threshold) > Tree.ZeroThreshold) comparable(threshold)
    else if (threshold < 0) -Double.MinPositiveValue
    else 0.0
}
