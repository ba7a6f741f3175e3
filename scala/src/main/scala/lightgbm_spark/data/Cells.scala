package lightgbm_spark.data

import java.util.Arrays

import scala.collection.mutable.ArrayBuilder

import org.apache.spark.ml.linalg.{Vector, Vectors}

/** The features of some rows: raw values, or the numbers of their bins. */
private[lightgbm_spark] sealed trait Cells extends Serializable {
  def rows: Int
  def width: Int
  def row(index: Int): Vector

  /** Replaces each stored value by `function(column, value)`. */
  def map(function: (Int, Double) => Double): Cells

  /** These rows, in rising order. */
  def take(rows: Array[Int]): Cells

  /** These columns, in rising order, numbered from 0. */
  def keep(columns: Array[Int]): Cells

  /** Visits the stored cells; those of one column come in the order of their rows. */
  def foreach(visitor: Cells.Visitor): Unit
}

private[lightgbm_spark] object Cells {
  trait Visitor { def apply(row: Int, column: Int, value: Double): Unit }

  /** By column, so that each is as narrow as its own values allow and is binned in one sweep. */
  final class Dense(val rows: Int, val columns: Array[Values]) extends Cells {
    override def width: Int = columns.length

    override def row(index: Int): Vector = {
      val values = new Array[Double](width)
      loop(width)(column => values(column) = columns(column)(index))
      Vectors.dense(values)
    }

    override def map(function: (Int, Double) => Double): Cells = {
      val mapped = new Array[Double](rows)
      new Dense(
        rows,
        Array.tabulate(width) { column =>
          val values = columns(column)
          loop(rows)(row => mapped(row) = function(column, values(row)))
          Values.of(mapped, rows)
        })
    }

    override def take(taken: Array[Int]): Cells = new Dense(taken.length, columns.map(_.at(taken)))

    override def keep(kept: Array[Int]): Cells = new Dense(rows, kept.map(columns))

    override def foreach(visitor: Visitor): Unit =
      loop(width)(column => loop(rows)(row => visitor(row, column, columns(column)(row))))
  }

  /** Compressed rows. A cell that is not stored had the raw value 0. */
  final class Sparse(
      val width: Int,
      val rowStarts: Array[Int],
      val indices: Array[Int],
      val values: Values)
      extends Cells {
    override def rows: Int = rowStarts.length - 1

    override def row(index: Int): Vector = {
      val (from, until) = (rowStarts(index), rowStarts(index + 1))
      Vectors.sparse(
        width,
        indices.slice(from, until),
        Array.tabulate(until - from)(i => values(from + i)))
    }

    override def map(function: (Int, Double) => Double): Cells = {
      val mapped = new Array[Double](indices.length)
      loop(indices.length)(at => mapped(at) = function(indices(at), values(at)))
      new Sparse(width, rowStarts, indices, Values.of(mapped, mapped.length))
    }

    override def take(taken: Array[Int]): Cells = select(taken, width, column => column)

    override def keep(kept: Array[Int]): Cells =
      select(Array.range(0, rows), kept.length, Arrays.binarySearch(kept, _))

    /** @param newColumn is negative for one to leave out */
    private def select(taken: Array[Int], newWidth: Int, newColumn: Int => Int): Cells = {
      val (starts, places, columns) =
        (new Array[Int](taken.length + 1), new ArrayBuilder.ofInt, new ArrayBuilder.ofInt)
      loop(taken.length) { row =>
        starts(row + 1) = starts(row)
        loop(rowStarts(taken(row)), rowStarts(taken(row) + 1)) { at =>
          val column = newColumn(indices(at))
          if (column >= 0) {
            places += at
            columns += column
            starts(row + 1) += 1
          }
        }
      }
      new Sparse(newWidth, starts, columns.result(), values.at(places.result()))
    }

    override def foreach(visitor: Visitor): Unit = loop(rows) { row =>
      loop(rowStarts(row), rowStarts(row + 1))(at => visitor(row, indices(at), values(at)))
    }
  }
}
