package lightgbm_spark.model

import java.lang.Double.doubleToRawLongBits
import java.util.Arrays.binarySearch

import lightgbm_spark.util.loop

/**
 * Finds how many of a view's thresholds a value is above, mostly in one step. The leading bits of a
 * number select a cell of a grid, which knows the count at its lower end.
 *
 * @param sorted the distinct thresholds, in the form that `Splits.sideOf` compares
 */
private[model] final class Thresholds(val sorted: Array[Double]) {
  private def magnitude(value: Double) = doubleToRawLongBits(value) & Long.MaxValue

  /* The grid has this many cells on each side of zero, and spans the thresholds that are not
   * extreme. */
  private val cells = 8 * sorted.length + 2048
  private val usual = sorted.filter(own => own.abs > 1e-30 && own.abs < 1e200).map(magnitude)
  private val least = usual.reduceOption(_ min _).getOrElse(0L)
  private val shift =
    64 - java.lang.Long.numberOfLeadingZeros((usual.foldLeft(least)(_ max _) - least) / cells)

  private val before = new Array[Char](2 * cells + 3)
  for (own <- sorted) before(cellOf(own) + 1) = (before(cellOf(own) + 1) + 1).toChar
  loop(2 * cells + 2)(cell => before(cell + 1) = (before(cell + 1) + before(cell)).toChar)

  private val padded = sorted ++ Seq.fill(2)(Double.PositiveInfinity)

  /** An infinite value may get one more than there are thresholds. */
  def rankOf(value: Double): Int = {
    val start = before(cellOf(value)).toInt
    val rank = start + Splits.sideOf(padded(start), value)
    if (value <= padded(rank)) rank
    else {
      val found = binarySearch(sorted, value)
      if (found < 0) ~found else found
    }
  }

  /** Returns the index of a finite value among the thresholds, or -1. Categories are found so. */
  def indexOf(value: Double): Int = {
    val rank = rankOf(value)
    if (padded(rank) == value) rank else -1
  }

  private def cellOf(value: Double): Int = {
    val steps = (magnitude(value) - least) >> shift
    val beyond = (steps & ~(steps >> 63)) - cells
    val distance = cells + (beyond & beyond >> 63).toInt
    cells + 1 + (distance ^ (doubleToRawLongBits(value) >> 63).toInt)
  }
}
