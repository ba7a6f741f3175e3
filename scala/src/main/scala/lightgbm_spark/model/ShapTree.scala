package lightgbm_spark.model

import scala.collection.mutable

import lightgbm_spark.util.loop
import org.apache.commons.math3.analysis.integration.gauss.GaussIntegratorFactory

/**
 * What [[Shap]] needs of one tree, whatever the row. Edge 0 leads to the root, and the edges
 * `2n + 1` and `2n + 2` lead from node `n` to its left and its right child.
 */
private[lightgbm_spark] final class ShapTree(val tree: Tree, statistics: Tree.Statistics) {
  import tree.childOf

  val edges: Int = 2 * tree.features.length + 1

  /** For each node, the edge that leads to it. */
  val incoming = new Array[Int](tree.features.length)

  /** For each edge, the nearest edge above it that tests the same feature, or else 0. */
  val earlier = new Array[Int](edges)

  /** For each edge, the share of rows that pass all tests of its feature, down to this one. */
  val covers: Array[Double] = Array.fill(edges)(1.0)

  /** For each edge, the number of tests on the way from the root, with its own. */
  val levels = new Array[Int](edges)

  def nodeOf(edge: Int): Int = (edge - 1) / 2

  /** The mean of the leaves over the training rows, and the most features on one path. */
  val (expectedValue: Double, depth: Int) = {
    val (reach, distinct) = (Array.fill(edges)(1.0), new Array[Int](edges))
    // LightGBM numbers a child after its parent, so this loop walks down the tree.
    loop(1, edges) { edge =>
      val (node, child) = (nodeOf(edge), childOf(edge))
      var above = incoming(node)
      while (above > 0 && tree.features(nodeOf(above)) != tree.features(node))
        above = incoming(nodeOf(above))
      val share = statistics.rowsOf(child) / (statistics.rowsOf(node) max 1)
      earlier(edge) = above
      covers(edge) = covers(above) * share max ShapTree.LeastCover
      levels(edge) = levels(incoming(node)) + 1
      reach(edge) = reach(incoming(node)) * share
      distinct(edge) = distinct(incoming(node)) + (if (above == 0) 1 else 0)
      if (child >= 0) incoming(child) = edge
    }
    val toLeaves = (0 until edges).filter(childOf(_) < 0)
    (toLeaves.map(edge => tree.leafValues(~childOf(edge)) * reach(edge)).sum, distinct.max)
  }

  /** Every edge but the first, depth first: as `edge` on the way down, and as `~edge` back up. */
  val tour: Array[Int] = {
    val (steps, pending) = (new mutable.ArrayBuilder.ofInt, mutable.ArrayBuffer(0))
    while (pending.nonEmpty) {
      val edge = pending.remove(pending.length - 1)
      if (edge != 0) steps += edge
      if (edge > 0) pending += ~edge
      if (edge >= 0 && childOf(edge) >= 0)
        pending += 2 * childOf(edge) + 2 += 2 * childOf(edge) + 1
    }
    steps.result()
  }

  /**
   * A Gauss-Legendre rule on [0, 1]. With n points it is exact for paths of up to 2n features. For
   * d features its error also falls as exp(-2n^2 / d), so 4 sqrt(d) points reach 1e-14.
   */
  val (points: Array[Double], weights: Array[Double]) = {
    val count = (depth + 1) / 2 min math.ceil(4 * math.sqrt(depth.toDouble)).toInt
    val rule = ShapTree.rules.synchronized(ShapTree.rules.legendre(count max 1, 0, 1))
    (Array.tabulate(count)(rule.getPoint), Array.tabulate(count)(rule.getWeight))
  }
}

private object ShapTree {
  private val rules = new GaussIntegratorFactory

  /** Stands in for a cover of 0, by which [[Shap]] could not divide. */
  private val LeastCover = 1e-100
}
