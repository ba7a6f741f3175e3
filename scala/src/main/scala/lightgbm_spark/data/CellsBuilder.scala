package lightgbm_spark.data

import java.util.Arrays.copyOf

import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}

/** Gathers vectors of one size, dense and sparse alike, into whichever layout is smaller. */
private[lightgbm_spark] final class CellsBuilder(width: Int) {
  private var rowStarts = new Array[Int](64)
  private var indices = new Array[Int](1024)
  private var values = new Array[Double](1024)
  private var rowCount = 0

  def rows: Int = rowCount
  def storedCells: Int = rowStarts(rowCount)

  def add(vector: Vector): Unit = {
    val (start, count) = (storedCells, vector.numActives)
    if (rowCount + 1 == rowStarts.length) rowStarts = copyOf(rowStarts, 2 * rowStarts.length)
    if (start + count > values.length) {
      values = copyOf(values, math.max(start + count, 2 * values.length))
      indices = copyOf(indices, values.length)
    }
    vector match {
      case dense: DenseVector =>
        System.arraycopy(dense.values, 0, values, start, count)
        loop(count)(column => indices(start + column) = column)
      case sparse: SparseVector =>
        System.arraycopy(sparse.values, 0, values, start, count)
        System.arraycopy(sparse.indices, 0, indices, start, count)
    }
    rowCount += 1
    rowStarts(rowCount) = start + count
  }

  /** Returns what was added, and starts afresh with the same buffers. */
  def result(): Cells = {
    // Once binned, a stored cell costs five bytes in compressed rows and any cell one in columns.
    val cells = if (storedCells * 5L >= rows.toLong * width) dense() else sparse()
    rowCount = 0
    cells
  }

  private def sparse(): Cells =
    new Cells.Sparse(
      width,
      copyOf(rowStarts, rows + 1),
      copyOf(indices, storedCells),
      Values.of(values, storedCells))

  private def dense(): Cells = {
    val next = copyOf(rowStarts, rows)
    val column = new Array[Double](rows)
    new Cells.Dense(
      rows,
      Array.tabulate(width) { index =>
        loop(rows) { row =>
          val at = next(row)
          if (at < rowStarts(row + 1) && indices(at) == index) {
            column(row) = values(at)
            next(row) = at + 1
          } else column(row) = 0.0
        }
        Values.of(column, rows)
      }
    )
  }
}
