package lightgbm_spark.data.binning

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
      var firstRow = 0
      parts.map(_.cells).foreach { cells =>
        cells match {
          case dense: Cells.Dense => append(columns, dense.values, firstRow)
          case sparse: Cells.Sparse => append(columns, sparse, firstRow)
        }
        firstRow += cells.rows
      }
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

  /** Sorts the cells by column first, so that a column crosses to native memory in one copy. */
  private def append(columns: ColumnSample, cells: Cells.Sparse, firstRow: Int): Unit = {
    import cells.{indices, rowStarts}
    val stored = cells.stored
    val starts = new Array[Int](cells.width + 1)
    loop(stored.length)(at => if (!isZero(stored(at))) starts(indices(at) + 1) += 1)
    loop(cells.width)(column => starts(column + 1) += starts(column))
    val next = starts.clone()
    val (rows, values) = (new Array[Int](starts.last), new Array[Double](starts.last))
    loop(cells.rows) { row =>
      loop(rowStarts(row), rowStarts(row + 1)) { at =>
        if (!isZero(stored(at))) {
          rows(next(indices(at))) = firstRow + row
          values(next(indices(at))) = stored(at)
          next(indices(at)) += 1
        }
      }
    }
    loop(cells.width) { column =>
      val count = starts(column + 1) - starts(column)
      if (count > 0) columns.append(firstColumn + column, rows, values, starts(column), count)
    }
  }

  private def isZero(value: Double): Boolean = math.abs(value) <= 1e-35f
}
