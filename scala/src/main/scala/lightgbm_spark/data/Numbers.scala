package lightgbm_spark.data

import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/** The types of plain features, by the codes that the loops over cells switch on. */
private[data] object Numbers {
  final val Doubles = 0
  final val Floats = 1
  final val Longs = 2
  final val Ints = 3
  final val Shorts = 4
  final val Bytes = 5

  def kindOf(dataType: DataType): Int =
    Seq(DoubleType, FloatType, LongType, IntegerType, ShortType, ByteType, BooleanType).indexOf(
      dataType)

  /**
   * Reads the rows of one batch after the other, from these of its columns. It takes a run of rows
   * from each column at a time: a single row of thousands of columns misses the cache at each.
   */
  final class OfBatches(ordinals: Array[Int], kinds: Array[Int]) {
    private val width = ordinals.length
    private val tileRows = (1 << 17) / width max 1 min 128
    private val tile = Array.ofDim[Double](tileRows, width)
    private var batch: ColumnarBatch = _
    private var first = 0

    def start(next: ColumnarBatch): Unit = {
      batch = next
      first = -tileRows
    }

    /** In rising order. */
    def row(index: Int): Array[Double] = {
      if (index >= first + tileRows) {
        first = index
        val count = tileRows min batch.numRows - first
        loop(width)(at => read(batch.column(ordinals(at)), at, count))
      }
      tile(index - first)
    }

    private def read(column: ColumnVector, at: Int, count: Int): Unit = {
      val hasNulls = column.hasNull
      val kind = kinds(at)
      loop(count) { n =>
        val row = first + n
        tile(n)(at) =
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
}
