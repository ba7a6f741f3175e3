package lightgbm_spark.shim

import java.lang.reflect.Field

import scala.util.Try

import lightgbm_spark.shim.NumberTypes._
import lightgbm_spark.util.{Utf8Words, loop}
import org.apache.commons.lang3.reflect.FieldUtils
import org.apache.parquet.column.Dictionary
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.execution.vectorized.{OnHeapColumnVector, WritableColumnVector}
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.unsafe.Platform

/**
 * One column of a batch of rows. `kind` is its code in [[NumberTypes]], if it holds numbers. Each
 * `read` copies the values of `rows` to an array, from position `to` on, with NaN for a null. The
 * usual cases have loops of their own, which the JIT turns into vector instructions.
 */
private[lightgbm_spark] final class SparkColumn(cells: ColumnVector, val kind: Int) {
  val hasNull: Boolean = cells.hasNull

  def hasNumbers: Boolean = kind >= 0
  def isNull(row: Int): Boolean = hasNull && cells.isNullAt(row)

  def read(rows: Array[Int], into: Array[Double], to: Int): Unit = {
    val first = firstOfRun(rows)
    if (first < 0) loop(rows.length)(at => into(to + at) = number(rows(at)))
    else if (kind == Doubles)
      copy(first, into, to, rows.length)(
        loop(rows.length)(at => into(to + at) = cells.getDouble(first + at)))
    else if (kind == Floats)
      loop(rows.length)(at => into(to + at) = cells.getFloat(first + at).toDouble)
    else loop(rows.length)(at => into(to + at) = whole(first + at).toDouble)
  }

  def read(rows: Array[Int], into: Array[Float], to: Int): Unit = {
    val first = firstOfRun(rows)
    if (first >= 0 && kind == Floats)
      copy(first, into, to, rows.length)(
        loop(rows.length)(at => into(to + at) = cells.getFloat(first + at)))
    else loop(rows.length)(at => into(to + at) = number(rows(at)).toFloat)
  }

  /** Reads bytes or booleans, none of which may be null. */
  def read(rows: Array[Int], into: Array[Byte], to: Int): Unit = {
    val first = firstOfRun(rows)
    if (first >= 0 && kind == Bytes)
      copy(first, into, to, rows.length)(
        loop(rows.length)(at => into(to + at) = cells.getByte(first + at)))
    else loop(rows.length)(at => into(to + at) = whole(rows(at)).toByte)
  }

  /** Copies from the vector's own array if it has one, which needs no compiled loop. */
  private def copy(first: Int, into: AnyRef, to: Int, count: Int)(otherwise: => Unit): Unit =
    (cells, SparkColumn.arrayFields.get(kind)) match {
      case (own: OnHeapColumnVector, Some(field)) if !own.hasDictionary =>
        System.arraycopy(field.get(own), first, into, to, count)
      case _ => otherwise
    }

  /** Returns the first of the rising `rows` if they are consecutive and none is null, or else -1. */
  private def firstOfRun(rows: Array[Int]): Int =
    if (hasNull || rows.length == 0 || rows(rows.length - 1) - rows(0) >= rows.length) -1
    else rows(0)

  def number(row: Int): Double =
    if (isNull(row)) Double.NaN
    else if (kind == Doubles) cells.getDouble(row)
    else if (kind == Floats) cells.getFloat(row).toDouble
    else whole(row).toDouble

  def whole(row: Int): Long = kind match {
    case Bytes => cells.getByte(row).toLong
    case Shorts => cells.getShort(row).toLong
    case Ints => cells.getInt(row).toLong
    case Longs => cells.getLong(row)
    case _ => if (cells.getBoolean(row)) 1L else 0L
  }

  /** Reads a vector, or an array of doubles with NaN for a null. Only a [[RowBuffer]] has those. */
  def vector(row: Int): Vector = cells.asInstanceOf[RowBuffer#Field].vector(row)

  def text(row: Int): String = cells.getUTF8String(row).toString

  def readText(row: Int, into: Utf8Words): Unit = {
    val text = cells.getUTF8String(row)
    text.writeToMemory(into.resize(text.numBytes), Platform.LONG_ARRAY_OFFSET.toLong)
  }

  /**
   * Returns the dictionary with which Parquet has coded this batch, and each row's id in it. Spark
   * wraps the dictionary anew for each batch, and offers no way to tell that it is still the same.
   */
  def dictionary: Option[(AnyRef, SparkColumn)] = cells match {
    case coded: WritableColumnVector if coded.hasDictionary =>
      def inner(owner: AnyRef) = SparkColumn.dictionaryFields.get(owner.getClass).get(owner)
      Try(inner(inner(coded))).toOption.collect { case own: Dictionary =>
        own -> new SparkColumn(coded.getDictionaryIds, Ints)
      }
    case _ => None
  }
}

private object SparkColumn {
  private def field(owner: Class[_], name: String): Field = FieldUtils.getField(owner, name, true)

  /** Spark's public methods for many values return a copy. A vendor's may lack these fields. */
  private val arrayFields: Map[Int, Field] =
    Map(Doubles -> "doubleData", Floats -> "floatData", Bytes -> "byteData").flatMap {
      case (kind, name) => Option(field(classOf[OnHeapColumnVector], name)).map(kind -> _)
    }

  private val dictionaryFields = new ClassValue[Field] {
    override def computeValue(owner: Class[_]): Field = field(owner, "dictionary")
  }
}
