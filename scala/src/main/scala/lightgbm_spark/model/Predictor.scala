package lightgbm_spark.model

import java.lang.Double.{doubleToRawLongBits, longBitsToDouble}
import java.util.Arrays.binarySearch

import lightgbm_spark.model.Splits.sideOf
import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}

/**
 * Computes one row's raw scores by taking it down four trees at a time, mostly without a branch. In
 * a single tree the processor would wait for each node, and mispredict every other one.
 *
 * A row is first copied into slots, two for each feature that the trees use. NaN is minus infinity
 * in the first and infinity in the second, so a node only compares a slot with its threshold.
 */
private[lightgbm_spark] final class Predictor(trees: Array[Tree]) {
  import Predictor._

  private val used = trees.flatMap(_.features).distinct.sorted
  private val zeroSlot = 2 * used.length

  /** Each thread's slots. They are zero between rows, so a sparse row costs only its entries. */
  private val slotsOfThread = ThreadLocal.withInitial[Array[Double]](() => new Array(zeroSlot + 1))

  // Each tree starts at its root's place, which is followed by the two children of each node.
  private val roots = trees.scanLeft(0)(_ + 2 * _.features.length + 1)

  /**
   * Two longs for each node or leaf: its threshold, then its slot (high half) and left child (low
   * half). A leaf has its value as the threshold, and leads to itself. A negative slot is `~slot`,
   * and marks a node that needs LightGBM's full rule in `Tree.goesLeft`.
   */
  private val places = new Array[Long](2 * roots.last)
  for ((tree, root) <- trees.zip(roots)) {
    def set(place: Int, threshold: Double, slot: Int, left: Int): Unit = {
      places(2 * place) = doubleToRawLongBits(threshold)
      places(2 * place + 1) = slot.toLong << 32 | left & 0xffffffffL
    }
    def put(place: Int, node: Int): Unit =
      if (node < 0)
        set(place, tree.leafValues(~node), zeroSlot, place - sideOf(tree.leafValues(~node), 0))
      else {
        val first = 2 * binarySearch(used, tree.features(node))
        val slot =
          if (!tree.isByThreshold(node)) ~(first + 1)
          else if (tree.goesLeft(node, Double.NaN)) first
          else first + 1
        set(place, tree.limits(node), slot, root + 1 + 2 * node)
      }
    put(root, tree.root)
    loop(tree.features.length) { node =>
      put(root + 1 + 2 * node, tree.left(node))
      put(root + 2 + 2 * node, tree.right(node))
    }
  }

  /** Returns the sum of the row's leaves for each output, added in tree order as in LightGBM. */
  def scoresOf(row: Vector, outputs: Int): Array[Double] = {
    val slots = slotsOfThread.get
    val scores = new Array[Double](outputs)
    spread(row, slots, clears = false)
    var first = 0
    while (first < trees.length) {
      addFour(first, slots, scores)
      first += 4
    }
    spread(row, slots, clears = true)
    scores
  }

  private def spread(row: Vector, slots: Array[Double], clears: Boolean): Unit = row match {
    case _: DenseVector if clears => java.util.Arrays.fill(slots, 0.0)
    case dense: DenseVector => loop(used.length)(at => fill(slots, at, dense.values(used(at))))
    case sparse: SparseVector =>
      loop(sparse.indices.length) { n =>
        val at = binarySearch(used, sparse.indices(n))
        if (at >= 0) fill(slots, at, if (clears) 0 else sparse.values(n))
      }
  }

  private def addFour(first: Int, slots: Array[Double], scores: Array[Double]): Unit = {
    val last = trees.length - 1
    val second = first + 1 min last
    val third = first + 2 min last
    val fourth = first + 3 min last
    var a = roots(first)
    var b = roots(second)
    var c = roots(third)
    var d = roots(fourth)
    // A child lies after its parent, so this sum grows until all four trees are at a leaf.
    var before = 0
    do {
      before = a + b + c + d
      a = next(a, first, slots)
      b = next(b, second, slots)
      c = next(c, third, slots)
      d = next(d, fourth, slots)
    } while (a + b + c + d != before)

    def add(tree: Int, leaf: Int): Unit =
      if (tree <= last)
        scores(if (scores.length == 1) 0 else tree % scores.length) += longBitsToDouble(
          places(2 * leaf))
    add(first, a)
    add(first + 1, b)
    add(first + 2, c)
    add(first + 3, d)
  }

  private def next(place: Int, tree: Int, slots: Array[Double]): Int = {
    val links = places(2 * place + 1)
    val slot = (links >> 32).toInt
    val left = links.toInt
    if (slot >= 0) left + sideOf(longBitsToDouble(places(2 * place)), slots(slot))
    else left + sideByRule(tree, left, slots(~slot))
  }

  private def sideByRule(tree: Int, left: Int, value: Double): Int = {
    val node = (left - roots(tree)) / 2
    if (trees(tree).goesLeft(node, if (value == Double.PositiveInfinity) Double.NaN else 2 * value))
      0
    else 1
  }
}

private object Predictor {
  private def fill(slots: Array[Double], feature: Int, value: Double): Unit = {
    val known = if (Math.abs(value) <= Tree.ZeroThreshold) 0.0 else Splits.comparable(value)
    slots(2 * feature) = if (value.isNaN) Double.NegativeInfinity else known
    slots(2 * feature + 1) = if (value.isNaN) Double.PositiveInfinity else known
  }
}
