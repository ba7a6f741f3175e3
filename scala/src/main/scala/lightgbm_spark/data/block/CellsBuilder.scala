package lightgbm_spark.data.block

import java.util.Arrays.{copyOf, fill}

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}

/** Collects dense and sparse vectors of one size into [[Cells]], in whichever layout is smaller. */
private[lightgbm_spark] final class CellsBuilder(width: Int) {
  private var rowStarts = new Array[Int](64)
  private var values = new Array[Double](1024)
  // Column indices are written only for sparse vectors.
  private var indices = Array.emptyIntArray
  private var rowCount = 0

  def rows: Int = rowCount
  def storedCells: Int = rowStarts(rowCount)

  def add(vector: Vector): Unit = {
    val start = storedCells
    val count = vector.numActives
    if (rowCount + 1 == rowStarts.length) rowStarts = copyOf(rowStarts, 2 * rowStarts.length)
    if (start + count > values.length) values = copyOf(values, (start + count) / 2 * 3 + 1)
    vector match {
      case dense: DenseVector => System.arraycopy(dense.values, 0, values, start, count)
      case sparse: SparseVector =>
        if (indices.length < values.length) indices = copyOf(indices, values.length)
        System.arraycopy(sparse.values, 0, values, start, count)
        System.arraycopy(sparse.indices, 0, indices, start, count)
    }
    rowCount += 1
    rowStarts(rowCount) = start + count
  }

  /** Returns what was added, and starts afresh with the same buffers. */
  def result(): Cells = {
    val cells = if (Cells.areDense(storedCells.toLong, rows, width)) dense() else sparse()
    rowCount = 0
    cells
  }

  private def isFull(row: Int): Boolean = rowStarts(row + 1) - rowStarts(row) == width

  private def sparse(): Cells = {
    val columns = copyOf(indices, storedCells)
    loop(rows)(row => if (isFull(row)) loop(width)(at => columns(rowStarts(row) + at) = at))
    new Cells.Sparse(width, copyOf(rowStarts, rows + 1), columns, Values.of(values, storedCells))
  }

  /** Transposes the rows into columns, eight at a time, since a cache line has eight doubles. */
  private def dense(): Cells = {
    val builder = new Values.Builder(rows, width)
    val next = copyOf(rowStarts, rows)
    val columns = Array.ofDim[Double](8 min width, rows)
    for (first <- 0 until width by columns.length) {
      val count = columns.length min width - first
      if (storedCells < rows * width) columns.foreach(fill(_, 0.0))
      loop(rows) { row =>
        var at = next(row)
        if (isFull(row)) {
          val start = at
          loop(count)(n => columns(n)(row) = values(start + n))
          at += count
        } else {
          while (at < rowStarts(row + 1) && indices(at) < first + count) {
            columns(indices(at) - first)(row) = values(at)
            at += 1
          }
        }
        next(row) = at
      }
      loop(count)(n => builder.add(columns(n)))
    }
    new Cells.Dense(builder.result)
  }
}
