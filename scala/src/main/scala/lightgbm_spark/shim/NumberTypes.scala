package lightgbm_spark.shim

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._

/** Integer codes for the types of plain feature columns, on which the loops over cells switch. */
private[lightgbm_spark] object NumberTypes {
  final val Doubles = 0
  final val Floats = 1
  final val Longs = 2
  final val Ints = 3
  final val Shorts = 4
  final val Bytes = 5
  final val Booleans = 6

  /** Returns -1 for any other type. */
  def codeOf(dataType: DataType): Int =
    Seq(DoubleType, FloatType, LongType, IntegerType, ShortType, ByteType, BooleanType).indexOf(
      dataType)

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
}
