package lightgbm_spark.model

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.Vector

/**
 * Computes one row's path-dependent SHAP values by quadrature (arXiv 2605.04497), in time that is
 * linear in the depth of the trees.
 *
 * Suppose that each feature is known with the probability t. The tests of a known feature send the
 * row their way, and those of an unknown one spread it like the training rows. So a feature lets
 * the row through to an edge with the probability `cover + t * (passes - cover)`, its *factor*. A
 * leaf is reached with the product of the factors on its path. A feature's SHAP value is the
 * integral over t of how much the expected output changes when that feature becomes known.
 *
 * LightGBM numbers a child after its parent, so a loop over the nodes walks down the whole tree,
 * and the reverse loop walks up.
 *
 * @param edges the most edges that a tree has
 */
private[model] final class Shap(row: Vector, edges: Int) {

  /** For each edge, 1 if the row passes all tests of its feature down to it, or else 0. */
  private val passes = new Array[Double](edges)

  /** For each edge, `passes - cover`, the inverse of its factor, and its factor times its value. */
  private val gaps, inverses, products = new Array[Double](edges)

  /** For each edge, the relative change in the leaves below when its feature becomes known. */
  private val slopes = new Array[Double](edges)

  /** For each edge, the sum of the leaves below it, each weighted by the chance to reach it. */
  private val sums = new Array[Double](edges)
  private val ofNodes = new Array[Double](edges / 2)

  /** Adds a tree's SHAP value for each feature to `values`, from `offset` on. */
  def addValues(shape: ShapTree, values: Array[Double], offset: Int): Unit = {
    decide(shape)
    java.util.Arrays.fill(ofNodes, 0, shape.nodes, 0.0)
    loop(shape.points.length)(at => evaluate(shape, shape.points(at), shape.weights(at)))
    val features = shape.tree.features
    loop(shape.nodes)(node => values(offset + features(node)) += ofNodes(node))
  }

  /** Adds half of each interaction to both of its cells, and takes that from the diagonal. */
  def addInteractions(shape: ShapTree, matrix: Array[Array[Double]]): Unit = {
    import shape.{earlier, incoming, nodeOf}
    val features = shape.tree.features
    def ownSlope(edge: Int) = slopes(edge) - slopes(earlier(nodeOf(edge)))
    decide(shape)
    loop(shape.points.length) { at =>
      evaluate(shape, shape.points(at), shape.weights(at))
      loop(shape.nodes) { node =>
        val (feature, change) = (features(node), shape.weights(at) * changeAt(node, earlier(node)))
        matrix(feature)(feature) += change
        var above = incoming(node)
        while (above > 0) {
          val other = features(nodeOf(above))
          if (other != feature) {
            val half = change * ownSlope(above) / 2
            matrix(feature)(other) += half
            matrix(other)(feature) += half
            matrix(feature)(feature) -= half
            matrix(other)(other) -= half
          }
          above = incoming(nodeOf(above))
        }
      }
    }
  }

  private def decide(shape: ShapTree): Unit = {
    import shape.{covers, earlier, tree}
    passes(0) = 1
    loop(shape.nodes) { node =>
      val before = passes(earlier(node))
      val left = before * (if (tree.goesLeft(node, row(tree.features(node)))) 1 else 0)
      passes(2 * node + 1) = left
      passes(2 * node + 2) = before - left
    }
    loop(shape.edges)(edge => gaps(edge) = passes(edge) - covers(edge))
  }

  /** Fills the arrays for the probability `t`, and adds each node's change to `ofNodes`. */
  private def evaluate(shape: ShapTree, t: Double, weight: Double): Unit = {
    import shape.{covers, earlier, incoming, values}
    // The loops over the edges are kept simple, so that the JIT turns them into vector code.
    loop(shape.edges) { edge =>
      val factor = covers(edge) + t * gaps(edge)
      inverses(edge) = 1 / factor
      products(edge) = factor * values(edge)
    }
    sums(0) = 1
    loop(shape.nodes) { node =>
      val ofOtherFeatures = sums(incoming(node)) * inverses(earlier(node))
      sums(2 * node + 1) = ofOtherFeatures * products(2 * node + 1)
      sums(2 * node + 2) = ofOtherFeatures * products(2 * node + 2)
    }
    loop(shape.edges)(edge => slopes(edge) = gaps(edge) * inverses(edge))
    var node = shape.nodes - 1
    while (node >= 0) {
      ofNodes(node) += weight * changeAt(node, earlier(node))
      sums(incoming(node)) = sums(2 * node + 1) + sums(2 * node + 2)
      node -= 1
    }
  }

  /** Returns what a node adds to its feature. The earlier edge has already counted its slope. */
  private def changeAt(node: Int, earlier: Int): Double = {
    val left = 2 * node + 1
    sums(left) * (slopes(left) - slopes(earlier)) +
      sums(left + 1) * (slopes(left + 1) - slopes(earlier))
  }
}
