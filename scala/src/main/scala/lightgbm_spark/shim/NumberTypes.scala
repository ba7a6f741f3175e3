package lightgbm_spark.shim

import lightgbm_spark.util.loop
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
      val value = kind match {
        case Bytes => column.getByte(rows(at)).toLong
        case Shorts => column.getShort(rows(at)).toLong
        case Ints => column.getInt(rows(at)).toLong
        case Longs => column.getLong(rows(at))
        case _ => if (column.getBoolean(rows(at))) 1L else 0L
      }
      into(at) = value.toByte
      seen |= value
      at += 1
    }
    seen >>> 8 == 0
  }

  /** Reads these rows of a column as doubles, with NaN for a null. */
  def read(column: ColumnVector, kind: Int, rows: Array[Int], into: Array[Double]): Unit = {
    val hasNulls = column.hasNull
    loop(rows.length) { at =>
      val row = rows(at)
      into(at) =
        if (hasNulls && column.isNullAt(row)) Double.NaN
        else
          kind match {
            case Doubles => column.getDouble(row)
            case Floats => column.getFloat(row).toDouble
            case Longs => column.getLong(row).toDouble
            case Ints => column.getInt(row).toDouble
            case Shorts => column.getShort(row).toDouble
            case Bytes => column.getByte(row).toDouble
            case _ => if (column.getBoolean(row)) 1.0 else 0.0
          }
    }
  }
}
