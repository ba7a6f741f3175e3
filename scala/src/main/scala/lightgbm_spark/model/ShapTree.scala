package lightgbm_spark.model

import lightgbm_spark.util.loop
import org.apache.commons.math3.analysis.integration.gauss.GaussIntegratorFactory

/**
 * What [[Shap]] needs of one tree, whatever the row. Edge 0 leads to the root, and the edges
 * `2n + 1` and `2n + 2` lead from node `n` to its left and its right child.
 */
private[model] final class ShapTree(val tree: Tree, statistics: Tree.Statistics) {
  val nodes: Int = tree.features.length
  val edges: Int = 2 * nodes + 1

  /** For each node, the edge that leads to it. */
  val incoming = new Array[Int](nodes)

  /** For each node, the nearest edge above it that tests the same feature, or else 0. */
  val earlier = new Array[Int](nodes)

  /** For each edge, the share of rows that pass all tests of its feature, down to this one. */
  val covers: Array[Double] = Array.fill(edges)(1.0)

  /** For each edge that leads to a leaf, the leaf's value, and for any other edge 1. */
  val values: Array[Double] = Array.fill(edges)(1.0)

  def nodeOf(edge: Int): Int = (edge - 1) / 2

  /** The mean of the leaves over the training rows, and the most features on one path. */
  val (expectedValue: Double, depth: Int) = {
    val (reach, distinct) = (Array.fill(edges)(1.0), new Array[Int](edges))
    if (nodes == 0) values(0) = tree.leafValues(0)
    loop(nodes) { node =>
      var above = incoming(node)
      while (above > 0 && tree.features(nodeOf(above)) != tree.features(node))
        above = incoming(nodeOf(above))
      earlier(node) = above
      for ((child, edge) <- Seq(
          tree.left(node) -> (2 * node + 1),
          tree.right(node) -> (2 * node + 2))) {
        val share = statistics.rowsOf(child) / (statistics.rowsOf(node) max 1)
        covers(edge) = covers(above) * share max ShapTree.LeastCover
        reach(edge) = reach(incoming(node)) * share
        distinct(edge) = distinct(incoming(node)) + (if (above == 0) 1 else 0)
        if (child < 0) values(edge) = tree.leafValues(~child) else incoming(child) = edge
      }
    }
    (values.indices.diff(incoming.toSeq).map(edge => values(edge) * reach(edge)).sum, distinct.max)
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
  private val LeastCover = 1e-150
}
