package lightgbm_spark.data.binning

import lightgbm_spark.util.loop

/**
 * Shortens the binary search among rising bin bounds, of which the last is infinite. A grid of
 * evenly spaced cells records where the search may start for the values of each cell. A larger
 * value never maps to an earlier cell, so rounding does no harm.
 */
private[data] final class BoundsGrid(bounds: Array[Double]) {
  private val cells = 4 * bounds.length
  private val lowest = bounds(0)
  private val scale = cells / (bounds(bounds.length - 2 max 0) - lowest)

  // For each cell, this counts the bounds that lie in earlier cells.
  private val before = new Array[Int](cells + 1)
  loop(bounds.length - 1)(at => before(cellOf(bounds(at)) + 1) += 1)

  /** The number of bounds that a search must look at, beginning at `start`. */
  val length: Int = before.max + 1
  loop(cells)(cell => before(cell + 1) += before(cell))

  def start(value: Double): Int = Math.min(before(cellOf(value)), bounds.length - length)

  private def cellOf(value: Double): Int =
    Math.max(0, Math.min(cells - 1, ((value - lowest) * scale).toInt))
}
