package lightgbm_spark.model

import java.util.Arrays.fill

import lightgbm_spark.util.loop

/**
 * Computes path-dependent SHAP values by quadrature (arXiv 2605.04497), in time that is linear in
 * the depth of the trees. One instance serves one thread.
 *
 * Suppose that each feature is known with the probability t. The tests of a known feature send the
 * row their way, and those of an unknown one spread it like the training rows. So a feature lets
 * the row through to an edge with the probability `cover + t * (passes - cover)`, its *factor*. A
 * leaf is reached with the product of the factors on its path. A feature's SHAP value is the
 * integral over t of how much the expected output changes when that feature becomes known.
 *
 * Many rows tour a tree together. Each step is then a simple loop over the rows, which the JIT
 * turns into vector code, and the divisions are done once for all of them.
 */
private[lightgbm_spark] final class Shap(forest: Forest, capacity: Int) {
  import forest.{outputCount, shapTrees, splits, width}
  import Shap._

  private val points = shapTrees.foldLeft(1)(_ max _.points.length)

  /** The edges on the current path, and their siblings, each have a slot in the arrays below. */
  private val slots = 2 * shapTrees.foldLeft(0)(_ max _.levels.max) + 2

  /** How many rows tour together. */
  private val together =
    MaxCells / (slots * (points + 1) + 2 * splits.views.length) min MaxRows min capacity max 1

  private val views = new Views(splits, together)

  /** For each slot, 1 for a row that passes all tests of the edge's feature down to it, or 0. */
  private val passes = Array.ofDim[Double](slots, together)
  fill(passes(0), 1.0)

  /**
   * For each slot and point, on the way down, the chance to reach the edge. On the way back, the
   * sum of the leaves below the edge, each weighted by the chance to reach it.
   */
  private val sums = Array.ofDim[Double](slots, points, together)

  /** Returns for each row and output the SHAP value of each feature, and the expected raw score. */
  def values(columns: Array[Array[Double]], rows: Int): Array[Double] = {
    val result = forest.expectations(rows, width + 1)
    val ofColumns = Array.ofDim[Double](splits.features.length, together)
    inTurns(columns, rows) { (first, count) =>
      loop(outputCount) { output =>
        for (at <- output until shapTrees.length by outputCount) {
          val shape = shapTrees(at)
          tour(at, count) { edge =>
            val column = splits.views(splits.viewOf(at)(shape.nodeOf(edge))).column
            val below = sums(slotOf(shape, edge))
            loop(shape.points.length)(point =>
              addChange(shape, edge, point, below(point), ofColumns(column), count))
          }
        }
        loop(ofColumns.length) { column =>
          val (own, start) = (ofColumns(column), output * (width + 1) + splits.features(column))
          loop(count)(row => result((first + row) * outputCount * (width + 1) + start) = own(row))
          fill(own, 0.0)
        }
      }
    }
    result
  }

  /** Returns for each row and output a matrix whose rows add up to the SHAP values. */
  def interactions(columns: Array[Array[Double]], rows: Int): Array[Double] = {
    val (side, cells) = (width + 1, (width + 1) * (width + 1))
    val result = forest.expectations(rows, cells)
    val (changes, total) = (Array.ofDim[Double](points, together), new Array[Double](together))
    inTurns(columns, rows) { (first, count) =>
      for ((shape, at) <- shapTrees.zipWithIndex) tour(at, count) { edge =>
        def add(feature: Int, other: Int, factor: Double, values: Array[Double]): Unit = {
          val start = (first * outputCount + at % outputCount) * cells + feature * side + other
          loop(count)(row => result(start + row * outputCount * cells) += factor * values(row))
        }
        val feature = shape.tree.features(shape.nodeOf(edge))
        loop(shape.points.length) { point =>
          fill(changes(point), 0.0)
          addChange(shape, edge, point, sums(slotOf(shape, edge))(point), changes(point), count)
          add(feature, feature, 1, changes(point))
        }
        // Half of each interaction goes to both of its cells, and is taken from the diagonal.
        var above = shape.incoming(shape.nodeOf(edge))
        while (above > 0) {
          val (upper, other) = (above, shape.tree.features(shape.nodeOf(above)))
          if (other != feature) {
            fill(total, 0.0)
            loop(shape.points.length)(point =>
              addChange(shape, upper, point, changes(point), total, count))
            add(feature, other, 0.5, total)
            add(other, feature, 0.5, total)
            add(feature, feature, -0.5, total)
            add(other, other, -0.5, total)
          }
          above = shape.incoming(shape.nodeOf(above))
        }
      }
    }
    result
  }

  /** Calls `body` with the first row and the size of each group of rows that tour together. */
  private def inTurns(columns: Array[Array[Double]], rows: Int)(body: (Int, Int) => Unit): Unit =
    for (first <- 0 until rows by together) {
      views.read(columns, first, rows - first min together)
      body(first, rows - first min together)
    }

  /** Calls `onReturn` with each edge of a tree, when `sums` has the leaves below that edge. */
  private def tour(at: Int, rows: Int)(onReturn: Int => Unit): Unit = {
    val shape = shapTrees(at)
    loop(shape.points.length)(point => fill(sums(0)(point), 0, rows, shape.weights(point)))
    loop(shape.tour.length) { step =>
      val edge = shape.tour(step)
      if (edge > 0) {
        if (edge % 2 == 1) decide(at, edge, rows)
        descend(shape, edge, rows)
      } else {
        if (shape.tree.childOf(~edge) >= 0) addChildren(shape, ~edge, rows)
        onReturn(~edge)
      }
    }
  }

  /** Fills `passes` for a left edge and its sibling. */
  private def decide(at: Int, edge: Int, rows: Int): Unit = {
    val (shape, node) = (shapTrees(at), edge / 2)
    val (left, right) = (passes(slotOf(shape, edge)), passes(slotOf(shape, edge + 1)))
    val (before, view) = (passes(slotOf(shape, shape.earlier(edge))), splits.viewOf(at)(node))
    if (shape.tree.isCategorical(node)) sides(shape.tree.sets(node), views.codes(view), right, rows)
    else sides(shape.tree.limits(node), views.numbers(view), right, rows)
    divide(before, left, right, rows)
  }

  // A row is in one of three states at an edge: it failed an earlier test of the feature, it fails
  // this one, or it passes all. A number that depends on the state is thus linear in two `passes`.

  /** Multiplies the chances by the edge's factor, in place of that of the earlier edge. */
  private def descend(shape: ShapTree, edge: Int, rows: Int): Unit = {
    val (slot, earlier, child) =
      (slotOf(shape, edge), shape.earlier(edge), shape.tree.childOf(edge))
    val (own, before) = (passes(slot), passes(slotOf(shape, earlier)))
    val above = sums(slotOf(shape, shape.incoming(shape.nodeOf(edge))))
    val value = if (child < 0) shape.tree.leafValues(~child) else 1.0
    val cover = shape.covers(edge)
    val earlierCover = shape.covers(earlier)
    val ifFailed = value * cover / earlierCover
    loop(shape.points.length) { point =>
      val t = shape.points(point)
      val scale = value / (earlierCover + t * (1 - earlierCover))
      val ifFails = scale * cover * (1 - t)
      multiply(
        above(point),
        ifFailed,
        before,
        ifFails - ifFailed,
        own,
        scale * t,
        sums(slot)(point),
        rows)
    }
  }

  private def addChildren(shape: ShapTree, edge: Int, rows: Int): Unit = {
    val left = 2 * shape.tree.childOf(edge) + 1
    val (own, first, second) =
      (sums(slotOf(shape, edge)), sums(slotOf(shape, left)), sums(slotOf(shape, left + 1)))
    loop(shape.points.length)(point => add(first(point), second(point), own(point), rows))
  }

  /**
   * Adds `values` times the edge's slope, which is the relative change in the leaves below when its
   * feature becomes known. The part that the earlier edge has already counted is left out.
   */
  private def addChange(
      shape: ShapTree,
      edge: Int,
      point: Int,
      values: Array[Double],
      into: Array[Double],
      rows: Int): Unit = {
    val t = shape.points(point)
    def slopeOf(cover: Double) = (1 - cover) / (cover + t * (1 - cover))
    val earlier = shape.earlier(edge)
    val ifFails = -1 / (1 - t) - slopeOf(shape.covers(earlier))
    val more = slopeOf(shape.covers(edge)) + 1 / (1 - t)
    val before = passes(slotOf(shape, earlier))
    addProduct(values, before, ifFails, passes(slotOf(shape, edge)), more, into, rows)
  }
}

/** The loops over the rows. Each is small and alone in its method, or the JIT would leave it scalar. */
private object Shap {
  private val MaxRows = 512
  private val MaxCells = 1 << 19

  private type Rows = Array[Double]

  private def slotOf(shape: ShapTree, edge: Int): Int = 2 * shape.levels(edge) + edge % 2

  private def sides(threshold: Double, values: Rows, into: Rows, rows: Int): Unit =
    loop(rows)(row => into(row) = Splits.sideOf(threshold, values(row)).toDouble)

  private def sides(set: Array[Int], codes: Array[Int], into: Rows, rows: Int): Unit =
    loop(rows)(row => into(row) = Views.sideOf(set, codes(row)).toDouble)

  private def divide(before: Rows, left: Rows, right: Rows, rows: Int): Unit =
    loop(rows) { row =>
      val passes = before(row) * right(row)
      left(row) = before(row) - passes
      right(row) = passes
    }

  private def add(x: Rows, y: Rows, into: Rows, rows: Int): Unit =
    loop(rows)(row => into(row) = x(row) + y(row))

  private def multiply(
      values: Rows,
      constant: Double,
      x: Rows,
      a: Double,
      y: Rows,
      b: Double,
      into: Rows,
      rows: Int): Unit =
    loop(rows)(row => into(row) = values(row) * (constant + a * x(row) + b * y(row)))

  private def addProduct(
      values: Rows,
      x: Rows,
      a: Double,
      y: Rows,
      b: Double,
      into: Rows,
      rows: Int): Unit =
    loop(rows)(row => into(row) += values(row) * (a * x(row) + b * y(row)))
}
