package lightgbm_spark.loader.binding

import com.sun.jna.{Native, Pointer}

/**
 * The input of LightGBM's bin finder: for each column, its cells that are not zero, in row order.
 * It grows in native memory, so that the heap never holds a whole sample.
 */
private[lightgbm_spark] final class ColumnSample(val rows: Int, columns: Int)
    extends AutoCloseable {
  private[loader] val counts = new Array[Int](columns)
  private val capacities = new Array[Int](columns)

  /** Each column's allocation, with its values and then its row indices, or null while empty. */
  private[loader] val values = new Array[Pointer](columns)
  private[loader] val rowIndices = new Array[Pointer](columns)

  /** Reserves room for a column that is likely to be dense. Unwritten memory costs nothing. */
  def reserveAllRows(column: Int): Unit = if (capacities(column) < rows) grow(column, rows)

  /** Appends `count` cells to a column, from position `from` of the two arrays. */
  def append(
      column: Int,
      indices: Array[Int],
      cells: Array[Double],
      from: Int,
      count: Int): Unit = {
    val at = counts(column)
    require(count <= rows - at, s"Column $column has more cells than the sample has rows.")
    if (at + count > capacities(column))
      grow(column, math.min(rows.toLong, 2L * (at + count)).toInt)
    rowIndices(column).write(at * 4L, indices, from, count)
    values(column).write(at * 8L, cells, from, count)
    counts(column) += count
  }

  override def close(): Unit = values.foreach(memory => Native.free(Pointer.nativeValue(memory)))

  private def grow(column: Int, capacity: Int): Unit = {
    val (old, count) = (values(column), counts(column))
    val memory = NativeArena.malloc(capacity * 12L)
    if (count > 0) {
      memory.write(0, old.getDoubleArray(0, count), 0, count)
      memory.write(capacity * 8L, rowIndices(column).getIntArray(0, count), 0, count)
    }
    Native.free(Pointer.nativeValue(old))
    values(column) = memory
    rowIndices(column) = memory.share(capacity * 8L)
    capacities(column) = capacity
  }
}
