package lightgbm_spark.model

import java.lang.Long.numberOfTrailingZeros
import java.util.Arrays.fill

import lightgbm_spark.util.loop

/**
 * Scores a batch with sets of rows, which have a bit for each row, so that one instruction takes 64
 * rows or more through a node. One instance serves one thread.
 *
 * First, each threshold gets the set of the rows that are above it. All trees share these sets.
 * Then each node computes the set of the rows whose leaves lie right of its [[BitForest.Shape]]
 * boundary. From one leaf to the next only one bit of the code changes, so that set is simply
 * added, modulo 2, to the *plane* which holds this bit for all rows. Last, the planes are turned
 * into codes.
 */
private[lightgbm_spark] final class BatchPredictor(forest: Forest, capacity: Int) {
  import BatchPredictor._
  import forest.{bitForest, outputCount, splits, trees}

  private val maxWords = (capacity + 63) / 64
  private val views = new Views(splits, capacity)

  /** For each view with a table, the rows above each threshold or in each category, from 1 on. */
  private val tables = bitForest.tables.map(_.fold(0)(_.sorted.length + 2)).map(newSets)
  private val sets = tables.flatten

  /** All rows, no rows, and then the rows right of each boundary on the current path. */
  private val rightOf = newSets(3 + bitForest.shapes.flatten.flatMap(_.depths).foldLeft(0)(_ max _))
  private val (lowPlanes, highPlanes) = (newSets(8), newSets(8))
  private val planes = lowPlanes ++ highPlanes

  private val goRight = new Array[Long](maxWords)

  /** Copies the empty set, since the JIT has no fast way to fill an array of longs. */
  private def clear(set: Rows): Unit = System.arraycopy(rightOf(1), 0, set, 0, maxWords)

  private def newSets(count: Int) = Array.ofDim[Long](count, maxWords)

  /** Returns the raw scores of each output. */
  def scores(columns: Array[Array[Double]], rows: Int): Array[Array[Double]] =
    if (forest.isLinear) forest.linearScores(columns, leaves(columns, rows), rows)
    else
      add(columns, rows, outputCount) { (at, shape) =>
        shape.fold(trees(at).leafValues)(_.valueOfCode)
      }

  /** Returns the numbers of the rows' leaves in each tree. */
  def leaves(columns: Array[Array[Double]], rows: Int): Array[Array[Double]] =
    add(columns, rows, trees.length) { (at, shape) =>
      shape.fold(trees(at).leafValues.indices.toArray)(_.leafOfCode).map(_.toDouble)
    }

  /** Adds a value for each row's leaf to the sums, which the trees take in turn. */
  private def add(columns: Array[Array[Double]], rows: Int, count: Int)(
      valuesOf: (Int, Option[BitForest.Shape]) => Array[Double]): Array[Array[Double]] = {
    val words = (rows + 63) / 64
    val sums = Array.ofDim[Double](count, 64 * words)
    views.read(columns, 0, rows)
    for (view <- tables.indices; listed <- bitForest.tables(view)) {
      tables(view).foreach(clear)
      if (splits.views(view).reading == Reading.Category)
        fillTable(listed, views.codes(view), rows, tables(view))
      else fillTable(listed, views.numbers(view), rows, tables(view))
    }
    fill(rightOf(0), -1L)
    if (rows % 64 > 0) rightOf(0)(words - 1) = (1L << rows) - 1

    loop(trees.length) { at =>
      val (own, values) = (sums(at % count), valuesOf(at, bitForest.shapes(at)))
      bitForest.shapes(at) match {
        case Some(shape) =>
          fillPlanes(at, shape, words)
          if (shape.bits <= 8)
            loop(8)(j => addBytes(lowPlanes(j), values, own, 8 * j * words, words))
          else addShorts(lowPlanes, highPlanes, values, own, words)
        case None =>
          loop(rows)(row =>
            own(placeOf(row, words)) += values(
              trees(at).leafOf(f => columns(splits.columnOf(f))(row))))
      }
    }
    sums.map { own =>
      val ordered = new Array[Double](rows)
      loop(rows)(row => ordered(row) = own(placeOf(row, words)))
      ordered
    }
  }

  private def fillPlanes(at: Int, shape: BitForest.Shape, words: Int): Unit = {
    val steps = bitForest.steps(at)
    loop(if (shape.bits <= 8) 8 else 16)(bit => clear(planes(bit)))
    loop(steps.length) { n =>
      val step = steps(n)
      val right = if (step.above >= 0) sets(step.above) else tested(at, step, words)
      split(
        rightOf(step.lower),
        rightOf(step.upper),
        right,
        rightOf(step.own),
        planes(step.plane),
        words)
    }
    transpose(lowPlanes, words)
    if (shape.bits > 8) transpose(highPlanes, words)
  }

  /** Returns the rows that go right at a node which has no set of its own. */
  private def tested(at: Int, step: BitForest.Step, words: Int): Rows = {
    import step.{categories, node}
    val (tree, view) = (trees(at), splits.viewOf(at)(node))
    if (categories.length > 0) {
      var from = rightOf(0)
      var n = 0
      while (n < categories.length) {
        remove(
          from,
          sets(categories(n)),
          sets(categories(n + 1)),
          sets(categories(n + 2)),
          sets(categories(n + 3)),
          goRight,
          words)
        from = goRight
        n += 4
      }
    } else if (tree.isCategorical(node))
      test(
        rightOf(step.lower),
        rightOf(step.upper),
        tree.sets(node),
        views.codes(view),
        goRight,
        words)
    else
      test(
        rightOf(step.lower),
        rightOf(step.upper),
        tree.limits(node),
        views.numbers(view),
        goRight,
        words)
    goRight
  }
}

private object BatchPredictor {
  private type Rows = Array[Long]

  private def fillTable(
      thresholds: Thresholds,
      values: Array[Double],
      rows: Int,
      table: Array[Rows]): Unit = {
    loop(rows)(row => table(thresholds.rankOf(values(row)))(row >> 6) |= 1L << row)
    loop(2, table.length)(back => addTo(table(table.length - back), table(table.length - back + 1)))
  }

  private def fillTable(
      categories: Thresholds,
      codes: Array[Int],
      rows: Int,
      table: Array[Rows]): Unit =
    loop(rows)(row => table(categories.indexOf(codes(row).toDouble) + 1)(row >> 6) |= 1L << row)

  private def remove(from: Rows, a: Rows, b: Rows, c: Rows, d: Rows, into: Rows, words: Int): Unit =
    loop(words)(at => into(at) = from(at) & ~(a(at) | b(at) | c(at) | d(at)))

  private def addTo(set: Rows, other: Rows): Unit = loop(set.length)(at => set(at) |= other(at))

  private def split(
      lower: Rows,
      upper: Rows,
      above: Rows,
      own: Rows,
      plane: Rows,
      words: Int): Unit =
    loop(words) { at =>
      val right = upper(at) | lower(at) & above(at)
      own(at) = right
      plane(at) ^= right
    }

  // A node whose view has no table looks at each row that reaches it.

  private def test(
      lower: Rows,
      upper: Rows,
      threshold: Double,
      values: Array[Double],
      into: Rows,
      words: Int): Unit =
    loop(words)(at =>
      into(at) =
        sides(lower(at) ^ upper(at), bit => Splits.sideOf(threshold, values(64 * at + bit))))

  private def test(
      lower: Rows,
      upper: Rows,
      set: Array[Int],
      codes: Array[Int],
      into: Rows,
      words: Int): Unit =
    loop(words)(at =>
      into(at) = sides(lower(at) ^ upper(at), bit => Views.sideOf(set, codes(64 * at + bit))))

  private def sides(rows: Long, sideOf: Int => Int): Long = {
    var left = rows
    var right = 0L
    while (left != 0) {
      val bit = numberOfTrailingZeros(left)
      right |= sideOf(bit).toLong << bit
      left &= left - 1
    }
    right
  }

  /**
   * Turns eight planes into bytes: byte `k` of a word of plane `j` then belongs to its row
   * `8k + j`.
   */
  private def transpose(planes: Array[Rows], words: Int): Unit =
    loop(3) { stage =>
      val distance = 1 << stage
      loop(8)(j =>
        if ((j & distance) == 0)
          swap(planes(j), planes(j + distance), distance, Halves(stage), words))
    }

  private val Halves = Array(0x5555555555555555L, 0x3333333333333333L, 0x0f0f0f0f0f0f0f0fL)

  /** Swaps the bits of `mask` in one set with the bits that are `distance` higher in the other. */
  private def swap(high: Rows, low: Rows, distance: Int, mask: Long, words: Int): Unit =
    loop(words) { at =>
      val differing = (high(at) >>> distance ^ low(at)) & mask
      low(at) ^= differing
      high(at) ^= differing << distance
    }

  /** The sums are in the order of the transposed planes' bytes. This returns the place of a row. */
  private def placeOf(row: Int, words: Int): Int =
    8 * ((row & 7) * words + (row >> 6)) + (row >> 3 & 7)

  private def addBytes(
      codes: Rows,
      values: Array[Double],
      sums: Array[Double],
      first: Int,
      words: Int): Unit =
    loop(words) { at =>
      val low = codes(at).toInt
      val high = (codes(at) >> 32).toInt
      sums(first + 8 * at) += values(low & 0xff)
      sums(first + 8 * at + 1) += values(low >> 8 & 0xff)
      sums(first + 8 * at + 2) += values(low >> 16 & 0xff)
      sums(first + 8 * at + 3) += values(low >>> 24)
      sums(first + 8 * at + 4) += values(high & 0xff)
      sums(first + 8 * at + 5) += values(high >> 8 & 0xff)
      sums(first + 8 * at + 6) += values(high >> 16 & 0xff)
      sums(first + 8 * at + 7) += values(high >>> 24)
    }

  private def addShorts(
      low: Array[Rows],
      high: Array[Rows],
      values: Array[Double],
      sums: Array[Double],
      words: Int): Unit =
    loop(64 * words) { row =>
      def byteOf(codes: Array[Rows]) = (codes(row & 7)(row >> 6) >>> (row & 56)).toInt & 0xff
      sums(placeOf(row, words)) += values(byteOf(high) << 8 | byteOf(low))
    }
}
