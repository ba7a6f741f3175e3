package lightgbm_spark.model

import lightgbm_spark.model.Section.demand
import lightgbm_spark.util.loop

/** The linear model in each leaf of a tree that plain LightGBM grew with `linear_tree`. */
private[model] final class LinearLeaves(section: Section, leaves: Int, width: Int) {
  private val constants = section.doubles("leaf_const", leaves)
  private val counts = section.ints("num_features", leaves)
  demand(
    counts.forall(count => count >= 0 && count <= width),
    s"${section.title} has a leaf with a wrong number of terms")
  private val starts = counts.scanLeft(0)(_ + _)

  // LightGBM puts extra spaces between the leaves' terms.
  private val terms =
    section.updated(Seq("leaf_features", "leaf_coeff").map(key => key -> section.words(key)): _*)
  val features: Array[Int] = terms.ints("leaf_features", starts.last)
  private val coefficients = terms.doubles("leaf_coeff", starts.last)
  demand(
    starts.forall(_ >= 0) && features.forall(feature => feature >= 0 && feature < width),
    s"a leaf of ${section.title} points outside the model")

  def isFinite: Boolean = (constants ++ coefficients).forall(math.abs(_) <= Double.MaxValue)

  /** Returns the leaf's output, or `ifMissing` if one of its features is NaN in this row. */
  def output(leaf: Int, row: Int => Double, ifMissing: Double): Double = {
    var sum = constants(leaf)
    var isMissing = false
    loop(starts(leaf), starts(leaf + 1)) { term =>
      val value = row(features(term))
      isMissing ||= value.isNaN
      if (math.abs(value) > Tree.ZeroThreshold) sum += coefficients(term) * value
    }
    if (isMissing) ifMissing else sum
  }
}
