package lightgbm_spark.data.input

import lightgbm_spark.data.block.{NarrowColumn, Narrower}
import lightgbm_spark.shim.{NumberTypes, SparkColumn}
import lightgbm_spark.util.loop

/** Holds one feature of a growing block, in the narrowest array that its column's type allows. */
private[input] sealed abstract class ColumnBuffer(val cellBytes: Int) {
  protected val narrower = new Narrower

  def add(column: SparkColumn, rows: Array[Int], to: Int): Unit
  def narrowed(rows: Int): NarrowColumn

  /** Adds 1 to the count of each row whose value is not zero. */
  def countNonZeros(counts: Array[Int]): Unit

  /** Returns the position of the first NaN in a range, or else the end of the range. */
  def firstNaN(from: Int, until: Int): Int

  /** Returns a buffer with the same contents that can also take this column's nulls. */
  def fitting(column: SparkColumn): ColumnBuffer = this
}

private[input] object ColumnBuffer {
  def cellBytes(kind: Int): Int = kind match {
    case NumberTypes.Bytes | NumberTypes.Booleans => 1
    case NumberTypes.Floats | NumberTypes.Shorts => 4
    case _ => 8
  }

  def apply(kind: Int, rows: Int): ColumnBuffer = cellBytes(kind) match {
    case 1 => new OfBytes(new Array(rows))
    case 4 => new OfFloats(new Array(rows))
    case _ => new OfDoubles(new Array(rows))
  }

  final class OfBytes(cells: Array[Byte]) extends ColumnBuffer(1) {
    override def add(column: SparkColumn, rows: Array[Int], to: Int): Unit =
      column.read(rows, cells, to)

    override def narrowed(rows: Int): NarrowColumn = narrower.signed(cells, rows)

    override def countNonZeros(counts: Array[Int]): Unit =
      loop(counts.length)(row => counts(row) += -(cells(row) & 0xff) >>> 31)

    override def firstNaN(from: Int, until: Int): Int = until

    override def fitting(column: SparkColumn): ColumnBuffer =
      if (column.hasNull) new OfFloats(cells.map(_.toFloat)) else this
  }

  final class OfFloats(cells: Array[Float]) extends ColumnBuffer(4) {
    override def add(column: SparkColumn, rows: Array[Int], to: Int): Unit =
      column.read(rows, cells, to)

    override def narrowed(rows: Int): NarrowColumn = narrower(cells, rows)

    override def countNonZeros(counts: Array[Int]): Unit =
      loop(counts.length)(row => counts(row) += (if (cells(row) != 0) 1 else 0))

    override def firstNaN(from: Int, until: Int): Int = {
      var row = from
      while (row < until && cells(row) == cells(row)) row += 1
      row
    }
  }

  final class OfDoubles(val cells: Array[Double]) extends ColumnBuffer(8) {
    override def add(column: SparkColumn, rows: Array[Int], to: Int): Unit =
      column.read(rows, cells, to)

    override def narrowed(rows: Int): NarrowColumn = narrower(cells, rows)

    override def countNonZeros(counts: Array[Int]): Unit =
      loop(counts.length)(row => counts(row) += (if (cells(row) != 0) 1 else 0))

    override def firstNaN(from: Int, until: Int): Int = {
      var row = from
      while (row < until && cells(row) == cells(row)) row += 1
      row
    }
  }
}
