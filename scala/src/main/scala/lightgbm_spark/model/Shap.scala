package lightgbm_spark.model

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.Vector

/**
 * Computes one row's SHAP values, by the path-dependent TreeSHAP of Lundberg, Erion and Lee (2018).
 *
 * For each feature on the path to a leaf, `shares` has the fraction of training rows that its
 * splits let through, and `passes` has 1 if they let this row through, or else 0. `weights` has the
 * total weight of the feature subsets of each size. Each step down extends a copy of the path,
 * which is stored right after the original.
 */
private[lightgbm_spark] final class Shap(row: Vector, values: Array[Double]) {
  private var features = Array.emptyIntArray
  private var shares, passes, weights = Array.emptyDoubleArray

  /** Adds a tree's SHAP values at `offset`, and its expected value at `offset + width`. */
  def add(tree: Tree, statistics: Tree.Statistics, offset: Int, width: Int): Unit = {
    // This uses a list instead of recursion, since a tree may be deeper than the thread's stack.
    var pending = List(Shap.Step(tree.root, 0, 0, feature = -1, share = 1, pass = 1, reach = 1))
    while (pending.nonEmpty) {
      val step = pending.head
      pending = pending.tail
      import step.{node, reach}
      extend(step.from, step.length, step.feature, step.share, step.pass)
      val start = step.from + step.length
      val length = step.length + 1
      if (node < 0) {
        val value = tree.leafValues(~node)
        values(offset + width) += value * reach
        loop(1, length) { n =>
          val gap = passes(start + n) - shares(start + n)
          val weight = unwind(start, length, n, keeps = false)
          values(offset + features(start + n)) += weight * gap * value
        }
      } else {
        val (feature, taken) = (tree.features(node), tree.childOf(node, row))
        var at = 1
        while (at < length && features(start + at) != feature) at += 1
        val isMet = at < length
        val (share, pass) = if (isMet) (shares(start + at), passes(start + at)) else (1.0, 1.0)
        if (isMet) remove(start, length, at)
        val rest = if (isMet) length - 1 else length
        loop(2) { side =>
          val child = if (side == 0) tree.right(node) else tree.left(node)
          val part = statistics.rowsOf(child) / (statistics.rowsOf(node) max 1)
          val ownPass = if (child == taken) pass else 0.0
          // A child is skipped if no subset of the features leads to it.
          if (ownPass > 0 || share * part > 0)
            pending ::= Shap.Step(child, start, rest, feature, share * part, ownPass, reach * part)
        }
      }
    }
  }

  private def extend(from: Int, length: Int, feature: Int, share: Double, pass: Double): Unit = {
    val start = from + length
    if (start + length >= features.length) {
      val size = 2 * (start + length) + 256
      features = java.util.Arrays.copyOf(features, size)
      shares = java.util.Arrays.copyOf(shares, size)
      passes = java.util.Arrays.copyOf(passes, size)
      weights = java.util.Arrays.copyOf(weights, size)
    }
    var carried = if (length == 0) 1.0 else 0.0
    var size = 0
    while (size < length) {
      put(start + size, features(from + size), shares(from + size), passes(from + size))
      val weight = weights(from + size) / (length + 1)
      weights(start + size) = carried + share * weight * (length - size)
      carried = pass * weight * (size + 1)
      size += 1
    }
    put(start + length, feature, share, pass)
    weights(start + length) = carried
  }

  private def remove(start: Int, length: Int, at: Int): Unit = {
    unwind(start, length, at, keeps = true)
    loop(start + at + 1, start + length)(n => put(n - 1, features(n), shares(n), passes(n)))
  }

  /** Sums the weights that the path would have without feature `at`. `keeps` also stores them. */
  private def unwind(start: Int, length: Int, at: Int, keeps: Boolean): Double = {
    val (share, pass) = (shares(start + at), passes(start + at))
    var above = weights(start + length - 1)
    var sum = 0.0
    var size = length - 2
    while (size >= 0) {
      val stays = share * (length - 1 - size) / length
      val weight = if (pass > 0) above * length / (size + 1) else weights(start + size) / stays
      above = weights(start + size) - weight * stays
      if (keeps) weights(start + size) = weight
      sum += weight
      size -= 1
    }
    sum
  }

  private def put(at: Int, feature: Int, share: Double, pass: Double): Unit = {
    features(at) = feature
    shares(at) = share
    passes(at) = pass
  }
}

private object Shap {

  /** A pending visit to `node`, which extends the path of `length` entries stored at `from`. */
  private final case class Step(
      node: Int,
      from: Int,
      length: Int,
      feature: Int,
      share: Double,
      pass: Double,
      reach: Double)
}
