package lightgbm_spark.shim

import lightgbm_spark.util.loop
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnVector

/** Integer codes for the types of plain feature columns, on which the loops over cells switch. */
private[lightgbm_spark] object NumberTypes {
  final val Doubles = 0
  final val Floats = 1
  final val Longs = 2
  final val Ints = 3
  final val Shorts = 4
  final val Bytes = 5

  def codeOf(dataType: DataType): Int =
    Seq(DoubleType, FloatType, LongType, IntegerType, ShortType, ByteType, BooleanType).indexOf(
      dataType)

  private val Sizes = Array(8, 4, 8, 4, 2, 1, 1)

  /** Estimates the bytes that a cell will take. A column with nulls needs floats, for NaN. */
  def sizeOf(column: ColumnVector, kind: Int): Int = Sizes(kind) max (if (column.hasNull) 4 else 1)

  /** Reads these rows as bytes. Returns false unless all are of an integer type, from 0 to 255. */
  def readBytes(column: ColumnVector, kind: Int, rows: Array[Int], into: Array[Byte]): Boolean = {
    var at = 0
    var seen = if (kind == Doubles || kind == Floats || column.hasNull) -1L else 0L
    while (at < rows.length && seen >>> 8 == 0) {
      val value = whole(column, kind, rows(at))
      into(at) = value.toByte
      seen |= value
      at += 1
    }
    seen >>> 8 == 0
  }

  /** Reads a field of a row, or an element of an array, with NaN for a null. */
  private[shim] def read(cells: SpecializedGetters, at: Int, kind: Int): Double =
    if (cells.isNullAt(at)) Double.NaN
    else
      kind match {
        case Doubles => cells.getDouble(at)
        case Floats => cells.getFloat(at).toDouble
        case Longs => cells.getLong(at).toDouble
        case Ints => cells.getInt(at).toDouble
        case Shorts => cells.getShort(at).toDouble
        case Bytes => cells.getByte(at).toDouble
        case _ => if (cells.getBoolean(at)) 1.0 else 0.0
      }

  /** Reads these rows of a column as doubles, with NaN for a null. */
  def read(column: ColumnVector, kind: Int, rows: Array[Int], into: Array[Double]): Unit = {
    val hasNulls = column.hasNull
    def isNull(at: Int) = hasNulls && column.isNullAt(rows(at))
    // The two usual types have loops of their own, without a switch for each cell.
    if (kind == Doubles)
      loop(rows.length)(at => into(at) = if (isNull(at)) Double.NaN else column.getDouble(rows(at)))
    else if (kind == Floats)
      loop(rows.length)(at =>
        into(at) = if (isNull(at)) Double.NaN else column.getFloat(rows(at)).toDouble)
    else
      loop(rows.length)(at =>
        into(at) = if (isNull(at)) Double.NaN else whole(column, kind, rows(at)).toDouble)
  }

  private def whole(column: ColumnVector, kind: Int, row: Int): Long = kind match {
    case Bytes => column.getByte(row).toLong
    case Shorts => column.getShort(row).toLong
    case Ints => column.getInt(row).toLong
    case Longs => column.getLong(row)
    case _ => if (column.getBoolean(row)) 1L else 0L
  }
}
