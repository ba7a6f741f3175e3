package lightgbm_spark.model

import scala.collection.immutable.{BitSet, SortedSet}
import scala.collection.mutable

import lightgbm_spark.util.{VectorEdits, loop, refuse}
import org.apache.spark.ml.linalg.{Vector, Vectors}

/**
 * A model that the JVM can score by itself, so that scoring needs no native library and no lock.
 * `trees` is ordered by iteration, and each iteration has one tree for each output.
 */
private[lightgbm_spark] final class Forest(val header: Header, val trees: Array[Tree]) {
  import header.{isAveraged, objective}

  private lazy val predictor = new Predictor(trees)
  lazy val splits = new Splits(trees)
  private[model] lazy val bitForest = new BitForest(trees, splits)
  lazy val shapTrees: Array[ShapTree] = {
    requireShap()
    trees.map(tree => new ShapTree(tree, statisticsOf(tree)))
  }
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
      loop(trees.length)(at =>
        scores(at % outputCount) += trees(at).outputOf(trees(at).leafOf(own(_)), own(_)))
      scores
    }

  /** Returns each output's raw scores for a batch whose leaves in each linear tree are known. */
  def linearScores(
      columns: Array[Array[Double]],
      leaves: Array[Array[Double]],
      rows: Int): Array[Array[Double]] = {
    val scores = Array.ofDim[Double](outputCount, rows)
    for (at <- trees.indices; row <- 0 until rows)
      scores(at % outputCount)(row) +=
        trees(at).outputOf(leaves(at)(row).toInt, feature => columns(splits.columnOf(feature))(row))
    scores
  }

  /** Turns the raw scores of one row or more into what LightGBM predicts, such as probabilities. */
  def outputs(rawScores: Array[Double]): Array[Double] = {
    val linked = new Array[Double](rawScores.length)
    if (!isSoftmax) loop(linked.length)(at => linked(at) = link(rawScores(at) / divisor))
    else loop(linked.length / outputCount)(row => softmax(rawScores, row * outputCount, linked))
    linked
  }

  private def softmax(scores: Array[Double], first: Int, into: Array[Double]): Unit = {
    var (top, sum) = (scores(first), 0.0)
    loop(first, first + outputCount)(at => top = math.max(top, scores(at)))
    loop(first, first + outputCount) { at =>
      into(at) = math.exp((scores(at) - top) / divisor)
      sum += into(at)
    }
    loop(first, first + outputCount)(into(_) /= sum)
  }

  def predict(row: Vector): Double = outputs(rawScores(row))(0)

  /** Returns the row's leaf in each tree, padded with zeros to `length`. */
  def leaves(row: Vector, length: Int): Array[Double] = {
    val (own, leaves) = (checked(row), new Array[Double](length))
    loop(trees.length)(at => leaves(at) = trees(at).leafOf(own(_)).toDouble)
    leaves
  }

  /** Returns the SHAP values: for each output, one per feature and then the expected raw score. */
  def contributions(row: Vector): Array[Double] = new Shap(this, 1).values(columnsOf(row), 1)

  /** Returns a batch of one row. */
  def columnsOf(row: Vector): Array[Array[Double]] = {
    val own = checked(row)
    splits.features.map(feature => Array(own(feature)))
  }

  /** Returns `cells` zeros for each row and output, but the last is the expected raw score. */
  def expectations(rows: Int, cells: Int): Array[Double] = {
    val expected = new Array[Double](outputCount)
    loop(trees.length)(at => expected(at % outputCount) += shapTrees(at).expectedValue)
    val values = new Array[Double](Math.multiplyExact(rows * outputCount, cells))
    loop(rows * outputCount)(at => values((at + 1) * cells - 1) = expected(at % outputCount))
    values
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
  def listedCategories: Map[Int, SortedSet[Int]] = {
    val found = mutable.Map.empty[Int, mutable.BitSet]
    for (tree <- trees; node <- tree.features.indices if tree.isCategorical(node))
      tree
        .categoriesOf(node)
        .foreach(found.getOrElseUpdate(tree.features(node), mutable.BitSet()).add)
    found.toMap
      .map { case (feature, codes) =>
        feature -> (BitSet.fromBitMaskNoCopy(codes.toBitMask): SortedSet[Int])
      }
      .withDefaultValue(SortedSet.empty[Int])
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

  /** Refuses a row of another width. A row that is null has the size -1. */
  def requireWidth(size: Int): Unit =
    if (size < 0) refuse("The features of a row are null.")
    else if (size != width)
      refuse(s"The model was trained on $width features, but a row has $size.")

  private def checked(row: Vector): Vector = {
    requireWidth(if (row == null) -1 else row.size)
    row
  }
}
