package lightgbm_spark.backend

import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.data.block.Cells
import lightgbm_spark.loader.binding.NativeDataset
import lightgbm_spark.util.loop

/**
 * Pushes cells to a stock LightGBM library, which accepts only raw values. So this turns each bin
 * number back into a value from that bin, and LightGBM builds the same Dataset as from the original
 * rows.
 */
private[backend] final class StockValues(bins: Array[FeatureBins]) {
  private val width = bins.length

  /**
   * Lists the features whose zeros must be pushed explicitly. A Dataset made from a serialized
   * reference gives an absent cell the most frequent bin, even where that is not the bin of zero.
   */
  private val needZeros =
    bins.indices.filter(i => bins(i).binOf(0.0) != bins(i).mostFrequent).toArray

  def push(dataset: NativeDataset, start: Int, cells: Cells, areBinned: Boolean): Unit =
    cells match {
      case dense: Cells.Dense =>
        val step = (1 << 19) / width max 1 // So that the doubles take 4 MiB.
        for (first <- 0 until dense.rows by step) {
          val rows = step min dense.rows - first
          dataset.pushDense(start + first, rows, width, valuesByRow(dense, first, rows, areBinned))
        }
      case sparse: Cells.Sparse => pushSparse(dataset, start, sparse, areBinned)
    }

  private def valuesByRow(
      cells: Cells.Dense,
      first: Int,
      rows: Int,
      areBinned: Boolean): Array[Double] = {
    val values = new Array[Double](rows * width)
    val own = new Array[Double](rows)
    loop(width) { column =>
      val feature = bins(column)
      cells.values.read(column, first, rows, own, 0)
      if (areBinned) loop(rows)(row => own(row) = feature.valueOf(own(row).toInt))
      loop(rows)(row => values(row * width + column) = own(row))
    }
    values
  }

  private def pushSparse(
      dataset: NativeDataset,
      start: Int,
      cells: Cells.Sparse,
      areBinned: Boolean): Unit = {
    val rowStarts = new Array[Int](cells.rows + 1)
    val indices = new Array[Int](cells.indices.length + cells.rows * needZeros.length)
    val values = new Array[Double](indices.length)
    var count = 0
    def emit(column: Int, value: Double): Unit = {
      indices(count) = column
      values(count) = value
      count += 1
    }
    loop(cells.rows) { row =>
      var zero = 0
      def emitZerosBefore(column: Int): Unit =
        while (zero < needZeros.length && needZeros(zero) <= column) {
          if (needZeros(zero) < column) emit(needZeros(zero), 0.0)
          zero += 1
        }
      loop(cells.rowStarts(row), cells.rowStarts(row + 1)) { at =>
        val column = cells.indices(at)
        emitZerosBefore(column)
        val value = cells.values(0, at)
        emit(column, if (areBinned) bins(column).valueOf(value.toInt) else value)
      }
      emitZerosBefore(width)
      rowStarts(row + 1) = count
    }
    dataset.pushSparse(start, width, rowStarts, indices, values)
  }
}
