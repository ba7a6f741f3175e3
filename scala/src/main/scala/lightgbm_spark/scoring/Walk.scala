package lightgbm_spark.scoring

import java.lang.Double.doubleToRawLongBits
import java.util.Arrays.binarySearch

import lightgbm_spark.data.loop
import org.apache.spark.ml.linalg.{SparseVector, Vector}

/**
 * Takes a row down all trees together, a level at a time and mostly without a branch. Down a single
 * tree the processor would wait for each node, and guess wrong at every other one.
 */
private[scoring] final class Walk(trees: Array[Tree]) {
  // Nodes and leaves are numbered through all trees. A place below 0 is the leaf `~place`.
  private val firstNodes = trees.scanLeft(0)(_ + _.features.length)
  private val firstLeaves = trees.scanLeft(0)(_ + _.leafValues.length)
  private val leafValues = trees.flatMap(_.leafValues)
  private val roots =
    Array.tabulate(trees.length)(t => place(t, if (trees(t).features.isEmpty) ~0 else 0))
  private val branching = roots.indices.filter(roots(_) >= 0).toArray

  /** Four numbers for each node: its feature, or `~feature` if that is categorical; its children. */
  private val nodes = new Array[Int](4 * firstNodes.last)
  private val thresholds = trees.flatMap(_.thresholds)
  for ((tree, t) <- trees.zipWithIndex) loop(tree.features.length) { node =>
    val at = 4 * place(t, node)
    nodes(at) = if (tree.isCategorical(node)) ~tree.features(node) else tree.features(node)
    nodes(at + 1) = place(t, tree.left(node))
    nodes(at + 2) = place(t, tree.right(node))
  }

  /** The sums of the row's leaves, added tree after tree as LightGBM does. */
  def scoresOf(row: Vector, outputs: Int): Array[Double] = {
    val places = row match {
      case sparse: SparseVector if sparse.size > 32 * trees.length =>
        leavesOf(sparse.values, sparse.indices)
      case _ => leavesOf(row.toArray, null)
    }
    val scores = new Array[Double](outputs)
    loop(outputs) { k =>
      var sum = 0.0
      loop(places.length / outputs)(round => sum += leafValues(~places(round * outputs + k)))
      scores(k) = sum
    }
    scores
  }

  /** @param indices of the values, or null if the row is dense */
  private def leavesOf(values: Array[Double], indices: Array[Int]): Array[Int] = {
    val places = roots.clone()
    val walking = branching.clone()
    var count = walking.length
    while (count > 0) {
      var kept = 0
      loop(count) { turn =>
        val tree = walking(turn)
        val node = places(tree)
        val code = nodes(4 * node)
        val feature = code ^ code >> 31
        val value = if (indices == null) values(feature) else stored(values, indices, feature)
        val size = math.abs(value)
        val side =
          if (code >= 0 && size > Tree.ZeroThreshold && size <= Double.MaxValue)
            (doubleToRawLongBits(thresholds(node) - value) >>> 63).toInt
          else if (trees(tree).goesLeft(node - firstNodes(tree), value)) 0
          else 1
        val next = nodes(4 * node + 1 + side)
        places(tree) = next
        walking(kept) = tree
        kept += ~next >>> 31
      }
      count = kept
    }
    places
  }

  private def stored(values: Array[Double], indices: Array[Int], feature: Int): Double = {
    val at = binarySearch(indices, feature)
    if (at < 0) 0.0 else values(at)
  }

  private def place(tree: Int, child: Int): Int =
    if (child >= 0) firstNodes(tree) + child else child - firstLeaves(tree)
}
