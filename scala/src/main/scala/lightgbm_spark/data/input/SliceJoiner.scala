package lightgbm_spark.data.input

import java.util.Arrays.copyOf

import lightgbm_spark.data.block.{Cells, Values}

/** Collects the rows of consecutive slices into [[Cells]], in whichever layout is smaller. */
private[data] final class SliceJoiner {
  private var parts = Vector.empty[Values]
  private var partBytes = 0L
  private var storedCells = 0L
  private var rowCount = 0
  // These fields track the rows of the current slice that are not in `parts` yet.
  private var slice: Slice = _
  private var places = Array.emptyIntArray
  private var placeCount = 0

  def rows: Int = rowCount

  /** The size so far. It grows only at the end of a slice, so most blocks take whole slices. */
  def bytes: Long = partBytes

  def add(row: RowCells.OfSlice): Unit = {
    if (row.slice ne slice) {
      endPart()
      slice = row.slice
      places = new Array(slice.values.rows)
    }
    places(placeCount) = row.place
    placeCount += 1
    rowCount += 1
    storedCells += row.stored
    if (row.place == places.length - 1) endPart()
  }

  /** Returns what was added, and starts afresh. */
  def result(): Cells = {
    endPart()
    val dense = new Cells.Dense(Values.joined(parts))
    val cells = if (Cells.areDense(storedCells, rows, dense.width)) dense else dense.withoutZeros
    parts = Vector.empty
    partBytes = 0
    storedCells = 0
    rowCount = 0
    cells
  }

  private def endPart(): Unit = if (placeCount > 0) {
    val part =
      if (placeCount == places.length) slice.values
      else slice.values.selectRows(copyOf(places, placeCount))
    parts :+= part
    partBytes += part.byteCount + 8L * part.columns
    placeCount = 0
  }
}
