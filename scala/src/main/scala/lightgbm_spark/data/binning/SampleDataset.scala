package lightgbm_spark.data.binning

import scala.collection.mutable.ListBuffer

import lightgbm_spark.data.block.{Cells, RowSample, SampledRows, Values}
import lightgbm_spark.loader.binding.{ColumnSample, LightGBM, NativeDataset}
import lightgbm_spark.util.{closing, loop}

/** Hands a sample of raw rows to LightGBM's bin finder, which returns the bins in a Dataset. */
private[lightgbm_spark] final class SampleDataset(
    sample: RowSample,
    width: Int,
    firstColumn: Int = 0) {

  /** Creates an empty Dataset of `rows` rows. `parts` have the columns from `firstColumn` on. */
  def create(
      library: LightGBM,
      params: String,
      parts: Iterator[SampledRows],
      rows: Int): NativeDataset =
    closing(new ColumnSample(sample.size, width)) { columns =>
      val waiting = ListBuffer.empty[(Cells.Sparse, Int)]
      var firstRow, waitingCells = 0
      def flush(): Unit = if (waiting.nonEmpty) {
        append(columns, waiting.toList)
        waiting.clear()
        waitingCells = 0
      }
      parts.map(_.cells).foreach { cells =>
        cells match {
          case dense: Cells.Dense =>
            flush()
            append(columns, dense.values, firstRow)
          case sparse: Cells.Sparse =>
            waiting += sparse -> firstRow
            waitingCells += sparse.indices.length
            if (waitingCells >= SampleDataset.CellsAtOnce) flush()
        }
        firstRow += cells.rows
      }
      flush()
      NativeDataset.fromSample(library, columns, rows, sample.rows, params)
    }

  private def append(columns: ColumnSample, cells: Values, firstRow: Int): Unit = {
    val rows = new Array[Int](cells.rows)
    val values = new Array[Double](cells.rows)
    loop(cells.columns) { column =>
      cells.read(column, values)
      var count = 0
      loop(cells.rows) { row =>
        rows(count) = firstRow + row
        values(count) = values(row)
        count += (if (isZero(values(row))) 0 else 1)
      }
      if (count > 0) {
        columns.reserveAllRows(firstColumn + column)
        columns.append(firstColumn + column, rows, values, 0, count)
      }
    }
  }

  /**
   * Appends parts, each with its first row. It sorts their cells by column first, so that a column
   * crosses to native memory in one copy.
   */
  private def append(columns: ColumnSample, parts: List[(Cells.Sparse, Int)]): Unit = {
    val width = parts.head._1.width
    val starts = new Array[Int](width + 1)
    val decoded = parts.map { case (cells, firstRow) => (cells, cells.stored, firstRow) }
    for ((cells, stored, _) <- decoded)
      loop(stored.length)(at => if (!isZero(stored(at))) starts(cells.indices(at) + 1) += 1)
    loop(width)(column => starts(column + 1) += starts(column))
    val next = starts.clone()
    val (rows, values) = (new Array[Int](starts.last), new Array[Double](starts.last))
    for ((cells, stored, firstRow) <- decoded) {
      import cells.{indices, rowStarts}
      loop(cells.rows) { row =>
        loop(rowStarts(row), rowStarts(row + 1)) { at =>
          if (!isZero(stored(at))) {
            rows(next(indices(at))) = firstRow + row
            values(next(indices(at))) = stored(at)
            next(indices(at)) += 1
          }
        }
      }
    }
    loop(width) { column =>
      val count = starts(column + 1) - starts(column)
      if (count > 0) columns.append(firstColumn + column, rows, values, starts(column), count)
    }
  }

  private def isZero(value: Double): Boolean = math.abs(value) <= 1e-35f
}

private object SampleDataset {

  /** Sparse parts are collected up to this size, since one alone has too few cells in a column. */
  private val CellsAtOnce = 1 << 21
}
