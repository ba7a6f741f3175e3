package lightgbm_spark.data.input

import java.lang.Double.{doubleToLongBits, doubleToRawLongBits}

import lightgbm_spark.data.block.{Checksum, Values}
import lightgbm_spark.shim.Assembler
import lightgbm_spark.util.loop

/**
 * The features of some rows of a columnar batch, copied column by column without building rows. For
 * each row, `stored` and `hashes` have the number of stored cells and the hash that its vector
 * would have had. A sparse vector stores fewer cells than its size.
 */
private[data] final class Slice(val values: Values, val stored: Array[Int], val hashes: Array[Long])

/** Builds a [[Slice]] one column at a time. */
private[data] final class SliceBuilder(
    rows: Int,
    width: Int,
    expectedBytes: Int,
    assembler: Option[Assembler]) {
  private val values = new Values.Builder(rows, width, expectedBytes)
  private val hashes = new Array[Long](rows)
  private val nonZeros = new Array[Int](rows)

  /** Appends a column of bytes, which are read as unsigned. */
  def add(column: Array[Byte]): Unit = {
    val terms = SliceBuilder.TermsOfBytes
    loop(rows)(row => hashes(row) = Checksum.add(hashes(row), terms(column(row) & 0xff)))
    if (assembler.nonEmpty) loop(rows)(row => nonZeros(row) += -(column(row) & 0xff) >>> 31)
    values.add(column)
  }

  def add(column: Array[Double]): Unit = {
    if (assembler.nonEmpty) loop(rows) { row =>
      column(row) += 0.0 // It turns -0.0 into 0.0.
      val bits = doubleToRawLongBits(column(row))
      nonZeros(row) += ((bits | -bits) >>> 63).toInt
    }
    loop(rows)(row => hashes(row) = Checksum.step(hashes(row), doubleToLongBits(column(row))))
    values.add(column)
  }

  def result: Slice = {
    val stored = new Array[Int](rows)
    loop(rows) { row =>
      stored(row) = if (assembler.exists(_.isSparse(nonZeros(row)))) nonZeros(row) else width
    }
    val slice = new Slice(values.result, stored, hashes)
    if (assembler.nonEmpty) hashAsSparse(slice, Array.range(0, rows).filter(stored(_) < width))
    slice
  }

  private def hashAsSparse(slice: Slice, sparse: Array[Int]): Unit = if (sparse.nonEmpty) {
    val own = new Array[Double](rows)
    loop(sparse.length)(at => hashes(sparse(at)) = 0)
    loop(width) { column =>
      slice.values.read(column, own)
      loop(sparse.length) { at =>
        val row = sparse(at)
        if (own(row) != 0) hashes(row) = RowCells.stepSparse(hashes(row), column, own(row))
      }
    }
  }
}

private object SliceBuilder {
  private val TermsOfBytes = Array.tabulate(256)(n => Checksum.term(doubleToLongBits(n.toDouble)))
}
