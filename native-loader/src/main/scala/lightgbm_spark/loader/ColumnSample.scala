package lightgbm_spark.loader

import com.sun.jna.Pointer

/**
 * The input of LightGBM's bin finder: for each column, its cells that are not zero, in row order.
 *
 * @param counts how many cells each column will be given
 */
private[lightgbm_spark] final class ColumnSample(
    val rows: Int,
    private[loader] val counts: Array[Int])
    extends AutoCloseable {
  private val arena = new NativeArena
  private val starts = counts.scanLeft(0L)(_ + _)
  private val filled = new Array[Int](counts.length)
  private val memory = arena.allocate(starts.last * 12)

  private[loader] val values: Array[Pointer] = starts.init.map(start => memory.share(start * 8))
  private[loader] val rowIndices: Array[Pointer] =
    starts.init.map(start => memory.share(starts.last * 8 + start * 4))

  /** Appends `count` cells to a column, from position `from` of the two arrays. */
  def append(column: Int, rows: Array[Int], cells: Array[Double], from: Int, count: Int): Unit = {
    val at = filled(column)
    require(count <= counts(column) - at, s"Column $column has more cells than announced.")
    rowIndices(column).write(at * 4L, rows, from, count)
    values(column).write(at * 8L, cells, from, count)
    filled(column) += count
  }

  private[loader] def isComplete: Boolean = java.util.Arrays.equals(filled, counts)

  override def close(): Unit = arena.close()
}
