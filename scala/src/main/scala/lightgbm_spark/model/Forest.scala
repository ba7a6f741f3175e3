package lightgbm_spark.model

import scala.collection.immutable.SortedSet

import lightgbm_spark.util.{VectorEdits, loop, refuse}
import org.apache.spark.ml.linalg.{Vector, Vectors}

/**
 * A model that the JVM can score by itself, so that scoring needs no native library and no lock.
 * `trees` is ordered by iteration, and each iteration has one tree for each output.
 */
private[lightgbm_spark] final class Forest(val header: Header, trees: Array[Tree]) {
  import header.{isAveraged, objective}

  private lazy val predictor = new Predictor(trees)
  private lazy val shapTrees = {
    requireShap()
    trees.map(tree => new ShapTree(tree, statisticsOf(tree)))
  }
  private lazy val mostEdges = shapTrees.foldLeft(0)(_ max _.edges)
  private val divisor = if (isAveraged) (iterations max 1).toDouble else 1.0
  private val isSoftmax = objective.head == "multiclass"
  @volatile private var lastPart = Option.empty[(Range, Forest)]

  private val link: Double => Double = objective.head match {
    case "binary" | "multiclassova" | "cross_entropy" =>
      score => 1 / (1 + math.exp(-header.sigmoid * score))
    case "cross_entropy_lambda" => score => math.log1p(math.exp(score))
    case "poisson" | "gamma" | "tweedie" => math.exp
    case _ if objective.contains("sqrt") => score => score * math.abs(score)
    case _ => score => score
  }

  val isLinear: Boolean = trees.exists(_.linear.nonEmpty)

  def width: Int = header.width
  def outputCount: Int = header.outputCount
  def isFinite: Boolean = trees.forall(_.isFinite)
  def isMulticlass: Boolean = outputCount > 1
  def treeCount: Int = trees.length
  def iterations: Int = trees.length / outputCount

  /** Returns the iterations that LightGBM's `start_iteration` and `num_iteration` would select. */
  def slice(start: Int, count: Int): Forest = {
    val kept = (0 until iterations).drop(start).take(if (count > 0) count else iterations)
    if (kept.size == iterations) this
    else
      lastPart.collect { case (`kept`, known) => known }.getOrElse {
        val made =
          new Forest(header, trees.drop(kept.start * outputCount).take(kept.size * outputCount))
        lastPart = Some(kept -> made)
        made
      }
  }

  /** Returns LightGBM's `raw_score`, which is the sum of the trees even in a random forest. */
  def rawScores(row: Vector): Array[Double] =
    if (!isLinear) predictor.scoresOf(checked(row), outputCount)
    else {
      val (own, scores) = (checked(row), new Array[Double](outputCount))
      loop(trees.length)(at => scores(at % outputCount) += trees(at).outputOf(own))
      scores
    }

  /** Turns raw scores into what LightGBM predicts by default, such as probabilities. */
  def outputs(rawScores: Array[Double]): Array[Double] =
    if (!isSoftmax) {
      val linked = new Array[Double](rawScores.length)
      loop(linked.length)(k => linked(k) = link(rawScores(k) / divisor))
      linked
    } else {
      val top = rawScores.reduce(math.max(_, _))
      val powers = rawScores.map(score => math.exp((score - top) / divisor))
      val sum = powers.sum
      powers.map(_ / sum)
    }

  def predict(row: Vector): Double = outputs(rawScores(row))(0)

  /** Returns the row's leaf in each tree, padded with zeros to `length`. */
  def leaves(row: Vector, length: Int): Array[Double] = {
    val (own, leaves) = (checked(row), new Array[Double](length))
    loop(trees.length)(at => leaves(at) = trees(at).leafOf(own).toDouble)
    leaves
  }

  /** Returns the SHAP values: for each output, one per feature and then the expected raw score. */
  def contributions(row: Vector): Array[Double] = {
    val values = new Array[Double](Math.multiplyExact(outputCount, width + 1))
    val shap = new Shap(checked(row), mostEdges)
    loop(trees.length) { at =>
      val offset = at % outputCount * (width + 1)
      shap.addValues(shapTrees(at), values, offset)
      values(offset + width) += shapTrees(at).expectedValue
    }
    values
  }

  /** Returns for each output a matrix whose rows add up to the SHAP values. */
  def interactions(row: Vector): Array[Array[Array[Double]]] = {
    val matrices = Array.ofDim[Double](outputCount, width + 1, width + 1)
    val shap = new Shap(checked(row), mostEdges)
    loop(trees.length) { at =>
      shap.addInteractions(shapTrees(at), matrices(at % outputCount))
      matrices(at % outputCount)(width)(width) += shapTrees(at).expectedValue
    }
    matrices
  }

  /** Refuses a model that has no SHAP values, so that no task need find that out. */
  def requireShap(): Unit = {
    if (isLinear) refuse("A model of linear trees has no SHAP values.")
    trees.foreach(statisticsOf)
  }

  /** Returns for each feature the number of splits that use it, or their total gain. */
  def importances(byGain: Boolean): Array[Double] = {
    val sums = new Array[Double](width)
    for (tree <- trees; (gain, node) <- statisticsOf(tree).gains.zipWithIndex if gain > 0)
      sums(tree.features(node)) += (if (byGain) gain.toFloat.toDouble else 1)
    sums
  }

  /** The features that some split compares with a threshold. */
  def numericFeatures: Set[Int] =
    trees.iterator
      .flatMap(tree => tree.features.indices.filterNot(tree.isCategorical).map(tree.features))
      .toSet

  /** For each feature, the codes that some split lists. To the trees, all others are alike. */
  def listedCategories: Map[Int, SortedSet[Int]] =
    trees.foldLeft(Map.empty[Int, SortedSet[Int]].withDefaultValue(SortedSet.empty[Int])) {
      (found, tree) =>
        tree.features.indices.filter(tree.isCategorical).foldLeft(found) { (all, node) =>
          all.updated(tree.features(node), all(tree.features(node)) ++ tree.categoriesOf(node))
        }
    }

  /** Replaces the large ids in a user's row by their codes. */
  def coded(row: Vector): Vector = {
    for (at <- header.inputs.flatMap(_.inexactIds))
      refuse(
        s"Feature $at has ids beyond 2^53, which a vector cannot hold. Give the model columns.")
    header.inputs.map(_.ids).filter(_.nonEmpty).fold(row) { ids =>
      val own = checked(row)
      VectorEdits.updated(
        own,
        ids.map { case (at, list) => at -> list.codeOf(VectorEdits.truncated(own(at))) })
    }
  }

  /** Truncates the row to the model's width, or pads it with zeros. */
  def resized(row: Vector): Vector =
    if (row == null || row.size == width) row
    else {
      val sparse = row.toSparse
      val count = sparse.indices.count(_ < width)
      Vectors.sparse(width, sparse.indices.take(count), sparse.values.take(count))
    }

  private def statisticsOf(tree: Tree): Tree.Statistics = tree.statistics.getOrElse {
    refuse("SHAP values and importances need the counts and gains, which this model's text lacks.")
  }

  private def checked(row: Vector): Vector =
    if (row == null) refuse("The features of a row are null.")
    else if (row.size != width)
      refuse(s"The model was trained on $width features, but a row has ${row.size}.")
    else row
}
