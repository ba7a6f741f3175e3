package lightgbm_spark.scoring

import java.util.Arrays.binarySearch

import scala.collection.mutable

import lightgbm_spark.loader.binding.CudaPredictor.{ForestArrays, ShapArrays}
import lightgbm_spark.model.{Forest, Limits}
import lightgbm_spark.util.refuse

/** Lays a forest out as the GPU's kernels read it. A node's place is the number of its edge. */
private[scoring] object GpuLayout {
  def forestArrays(forest: Forest): ForestArrays = {
    import forest.{splits, trees}
    val thresholds = thresholdsOfViews(forest)
    val sets = mutable.ArrayBuffer.empty[Array[Int]]
    val (nodes, values) = (new mutable.ArrayBuilder.ofLong, new mutable.ArrayBuilder.ofDouble)
    for ((tree, viewOf) <- trees.zip(splits.viewOf); edge <- 0 to 2 * tree.features.length) {
      val node = tree.childOf(edge)
      values += (if (node < 0) tree.leafValues(~node) else 0)
      nodes += {
        if (node < 0) packed(Leaf, 0, ~node, 0)
        else if (tree.isCategorical(node))
          packed(Categorical, 2 * node + 1, (sets += tree.sets(node)).length - 1, viewOf(node))
        else {
          val rank = binarySearch(thresholds(viewOf(node)), tree.thresholds(node) + 0.0)
          packed(Numeric, 2 * node + 1, rank, viewOf(node))
        }
      }
    }
    ForestArrays(
      splits.features.length,
      forest.outputCount,
      splits.views.map(_.column),
      splits.views.map(_.reading.id),
      thresholds.scanLeft(0)(_ + _.length),
      thresholds.flatten,
      sets.scanLeft(0)(_ + _.length).toArray,
      sets.toArray.flatten,
      trees.scanLeft(0)(_ + 2 * _.features.length + 1),
      nodes.result(),
      values.result()
    )
  }

  def shapArrays(forest: Forest): ShapArrays = {
    import forest.shapTrees
    ShapArrays(
      shapTrees.flatMap(_.earlier),
      shapTrees.flatMap(_.covers),
      shapTrees.scanLeft(0)(_ + _.points.length),
      shapTrees.flatMap(_.points),
      shapTrees.flatMap(_.weights)
    )
  }

  private def thresholdsOfViews(forest: Forest): Array[Array[Double]] = {
    val found = forest.splits.views.map(_ => mutable.Set.empty[Double])
    for {
      (tree, viewOf) <- forest.trees.zip(forest.splits.viewOf)
      node <- viewOf.indices if !tree.isCategorical(node)
    } found(viewOf(node)) += tree.thresholds(node) + 0.0
    found.map { own =>
      val sorted = own.toArray
      java.util.Arrays.sort(sorted)
      sorted
    }
  }

  private val Numeric = 1L
  private val Categorical = 2L
  private val Leaf = 3L

  /** Returns the bits of a `PackedNode`. */
  private def packed(kind: Long, left: Int, operand: Int, view: Int): Long = {
    if (left >= 2 * Limits.MaxGpuLeaves || (operand max view) >= Limits.MaxGpuSplits)
      refuse(
        s"A GPU scores up to ${Limits.MaxGpuLeaves} leaves in a tree, and up to " +
          s"${Limits.MaxGpuSplits} features, categorical splits, and thresholds of one feature.")
    kind << 62 | left.toLong << 44 | operand.toLong << 22 | view.toLong
  }
}
