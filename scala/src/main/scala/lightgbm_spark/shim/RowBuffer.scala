package lightgbm_spark.shim

import java.util.Arrays.{copyOf, fill}

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.types.{ArrayType, DataType, Decimal}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarMap}
import org.apache.spark.unsafe.Platform
import org.apache.spark.unsafe.bitset.BitSetMethods
import org.apache.spark.unsafe.types.UTF8String

/** Holds copies of Spark's binary rows side by side, and lets them be read column by column. */
private[shim] final class RowBuffer(types: Array[DataType]) {
  private val kinds = types.map(NumberTypes.codeOf)
  private lazy val toBinary = UnsafeProjection.create(types)
  private val pointer = new UnsafeRow(types.length)

  // A row has a bit for each field that is null, and then eight bytes for each field.
  private val nulls = new Array[Long](UnsafeRow.calculateBitSetWidthInBytes(types.length) / 8)
  private var bytes = Array.emptyByteArray
  private var starts, lengths = Array.emptyIntArray
  private var used, count = 0

  def size: Int = count

  /** The rows are read once for each column, so they should stay in the processor's cache. */
  def isFull: Boolean = count >= 4096 || used >= (1 << 19)

  def clear(): Unit = {
    used = 0
    count = 0
    fill(nulls, 0L)
  }

  /** Adds a row, which the columns then have at `index`. */
  def add(row: InternalRow, index: Int): Unit = {
    val binary = row match {
      case own: UnsafeRow => own
      case _ => toBinary(row)
    }
    val length = binary.getSizeInBytes
    if (used + length > bytes.length) bytes = copyOf(bytes, (used + length) / 2 * 3)
    if (index >= starts.length) {
      starts = copyOf(starts, 2 * index + 1)
      lengths = copyOf(lengths, starts.length)
    }
    starts(index) = Platform.BYTE_ARRAY_OFFSET + used
    lengths(index) = length
    binary.writeToMemory(bytes, starts(index).toLong)
    loop(nulls.length)(word => nulls(word) |= Platform.getLong(bytes, starts(index) + 8L * word))
    used += length
    count += 1
  }

  def columns: Array[SparkColumn] =
    Array.tabulate(types.length)(at => new SparkColumn(new Field(at, bytes, starts), kinds(at)))

  final class Field(field: Int, bytes: Array[Byte], starts: Array[Int])
      extends ColumnVector(types(field)) {
    private val offset = 8L * (nulls.length + field)

    private def rowAt(row: Int): UnsafeRow = {
      pointer.pointTo(bytes, starts(row).toLong, lengths(row))
      pointer
    }

    /** Spark stores a vector as (0 if sparse, size, indices, values). */
    def vector(row: Int): Vector =
      if (dataType.isInstanceOf[ArrayType]) {
        val array = rowAt(row).getArray(field)
        val own = new Array[Double](array.numElements())
        loop(own.length)(at => own(at) = NumberTypes.read(array, at, NumberTypes.Doubles))
        new DenseVector(own)
      } else {
        val struct = rowAt(row).getStruct(field, 4)
        val values = struct.getArray(3).toDoubleArray()
        if (struct.getByte(0) != 0) new DenseVector(values)
        else new SparseVector(struct.getInt(1), struct.getArray(2).toIntArray(), values)
      }

    override def hasNull: Boolean = (nulls(field / 64) >>> field & 1) == 1
    override def isNullAt(row: Int): Boolean = BitSetMethods.isSet(bytes, starts(row).toLong, field)
    override def getBoolean(row: Int): Boolean = Platform.getBoolean(bytes, starts(row) + offset)
    override def getByte(row: Int): Byte = Platform.getByte(bytes, starts(row) + offset)
    override def getShort(row: Int): Short = Platform.getShort(bytes, starts(row) + offset)
    override def getInt(row: Int): Int = Platform.getInt(bytes, starts(row) + offset)
    override def getLong(row: Int): Long = Platform.getLong(bytes, starts(row) + offset)
    override def getFloat(row: Int): Float = Platform.getFloat(bytes, starts(row) + offset)
    override def getDouble(row: Int): Double = Platform.getDouble(bytes, starts(row) + offset)
    override def getUTF8String(row: Int): UTF8String = rowAt(row).getUTF8String(field)
    override def close(): Unit = ()

    override def numNulls: Int = unused
    override def getArray(row: Int): ColumnarArray = unused
    override def getMap(row: Int): ColumnarMap = unused
    override def getDecimal(row: Int, precision: Int, scale: Int): Decimal = unused
    override def getBinary(row: Int): Array[Byte] = unused
    override def getChild(at: Int): ColumnVector = unused

    private def unused: Nothing = throw new UnsupportedOperationException
  }
}
