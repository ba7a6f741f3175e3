package lightgbm_spark.data.block

import java.util.Arrays

import scala.collection.mutable.ArrayBuilder

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{Vector, Vectors}

/** A matrix with the features of some rows. It holds either raw values or bin numbers. */
private[lightgbm_spark] sealed trait Cells {
  def rows: Int
  def width: Int
  def row(index: Int): Vector

  def nonZeros: Long

  /** Returns only these rows, which must be in rising order. */
  def selectRows(rows: Array[Int]): Cells

  /** Returns only these columns, which must be in rising order, renumbered from 0. */
  def selectColumns(columns: Array[Int]): Cells
}

private[lightgbm_spark] object Cells {

  /** Picks the smaller layout: once binned, a sparse entry takes 5 bytes and a dense cell 1. */
  private[data] def areDense(stored: Long, rows: Int, width: Int): Boolean =
    stored * 5 >= rows.toLong * width

  /** Stores cells by column, so that each column has its own width and is binned in one pass. */
  final class Dense(val values: Values) extends Cells {
    override def rows: Int = values.rows
    override def width: Int = values.columns

    override def row(index: Int): Vector = {
      val own = new Array[Double](width)
      loop(width)(column => own(column) = values(column, index))
      Vectors.dense(own)
    }

    override def nonZeros: Long = {
      val own = new Array[Double](rows)
      var count = 0L
      loop(width) { column =>
        values.read(column, own)
        loop(rows)(row => if (own(row) != 0) count += 1)
      }
      count
    }

    def withoutZeros: Sparse = {
      val own = new Array[Double](rows)
      val rowStarts = new Array[Int](rows + 1)
      loop(width) { column =>
        values.read(column, own)
        loop(rows)(row => if (own(row) != 0) rowStarts(row + 1) += 1)
      }
      loop(rows)(row => rowStarts(row + 1) += rowStarts(row))
      val next = rowStarts.clone()
      val (indices, stored) = (new Array[Int](next(rows)), new Array[Double](next(rows)))
      loop(width) { column =>
        values.read(column, own)
        loop(rows) { row =>
          if (own(row) != 0) {
            indices(next(row)) = column
            stored(next(row)) = own(row)
            next(row) += 1
          }
        }
      }
      new Sparse(width, rowStarts, indices, Values.of(stored, stored.length))
    }

    override def selectRows(taken: Array[Int]): Cells = new Dense(values.selectRows(taken))

    override def selectColumns(kept: Array[Int]): Cells = new Dense(values.selectColumns(kept))
  }

  /** Stores compressed sparse rows, with all values in one column. An absent cell is a raw 0. */
  final class Sparse(
      val width: Int,
      val rowStarts: Array[Int],
      val indices: Array[Int],
      val values: Values)
      extends Cells {
    override def rows: Int = rowStarts.length - 1

    override def nonZeros: Long = stored.count(_ != 0).toLong

    def stored: Array[Double] = {
      val all = new Array[Double](indices.length)
      values.read(0, all)
      all
    }

    override def row(index: Int): Vector = {
      val (from, until) = (rowStarts(index), rowStarts(index + 1))
      Vectors.sparse(
        width,
        indices.slice(from, until),
        Array.tabulate(until - from)(i => values(0, from + i)))
    }

    override def selectRows(taken: Array[Int]): Cells = select(taken, width, column => column)

    override def selectColumns(kept: Array[Int]): Cells =
      select(Array.range(0, rows), kept.length, Arrays.binarySearch(kept, _))

    /** Copies the rows `taken`. `newColumn` renumbers a column, or is negative to drop it. */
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
      new Sparse(newWidth, starts, columns.result(), values.selectRows(places.result()))
    }
  }

  private[data] def write(cells: Cells, out: ByteCodec.Writer, mayHalve: Boolean): Unit =
    cells match {
      case dense: Dense =>
        out.flag(true)
        dense.values.write(out, mayHalve)
      case sparse: Sparse =>
        out.flag(false)
        out.int(sparse.width)
        out.ints(sparse.rowStarts)
        out.ints(sparse.indices)
        sparse.values.write(out, mayHalve)
    }

  /** Writes dense cells straight from their columns. */
  private[data] def write(columns: Array[NarrowColumn], rows: Int, out: ByteCodec.Writer): Unit = {
    out.flag(true)
    Values.write(columns, rows, out)
  }

  private[data] def read(in: ByteCodec.Reader): Cells =
    if (in.flag()) new Dense(Values.read(in))
    else new Sparse(in.int(), in.ints(), in.ints(), Values.read(in))
}
