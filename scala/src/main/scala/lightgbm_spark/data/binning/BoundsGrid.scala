package lightgbm_spark.data.binning

import lightgbm_spark.util.loop

/**
 * Shortens the search among rising bounds, of which the last is infinite. Evenly spaced cells each
 * know where it may start. A larger number never has an earlier cell, so rounding does no harm.
 */
private[data] final class BoundsGrid(bounds: Array[Double]) {
  private val cells = 4 * bounds.length
  private val lowest = bounds(0)
  private val scale = cells / (bounds(bounds.length - 2 max 0) - lowest)

  // How many bounds lie in the cells before each.
  private val before = new Array[Int](cells + 1)
  loop(bounds.length - 1)(at => before(cellOf(bounds(at)) + 1) += 1)

  /** Of the bounds that a search must look at. */
  val length: Int = before.max + 1
  loop(cells)(cell => before(cell + 1) += before(cell))

  def start(value: Double): Int = Math.min(before(cellOf(value)), bounds.length - length)

  private def cellOf(value: Double): Int =
    Math.max(0, Math.min(cells - 1, ((value - lowest) * scale).toInt))
}
