package lightgbm_spark.shim

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.InternalRow

/** A row in Spark's internal format, which avoids boxing each cell. Spark reuses its memory. */
private[lightgbm_spark] final class SparkRow private[shim] (row: InternalRow) {
  def isNull(field: Int): Boolean = row.isNullAt(field)
  def double(field: Int): Double = row.getDouble(field)
  def long(field: Int): Long = row.getLong(field)
  def text(field: Int): String = row.getUTF8String(field).toString

  /** Reads an array of doubles, with NaN for a null. */
  def array(field: Int): Vector = {
    val array = row.getArray(field)
    val own = new Array[Double](array.numElements())
    loop(own.length)(at => own(at) = if (array.isNullAt(at)) Double.NaN else array.getDouble(at))
    new DenseVector(own)
  }

  /** Spark stores a vector as (0 if sparse, size, indices, values). */
  def vector(field: Int): Vector = {
    val struct = row.getStruct(field, 4)
    val values = struct.getArray(3).toDoubleArray()
    if (struct.getByte(0) != 0) new DenseVector(values)
    else new SparseVector(struct.getInt(1), struct.getArray(2).toIntArray(), values)
  }

  /** Reads the fields from `first` on, which have these [[NumberTypes]], with NaN for a null. */
  def readNumbers(first: Int, kinds: Array[Int], into: Array[Double]): Unit =
    loop(kinds.length)(at => into(at) = NumberTypes.read(row, first + at, kinds(at)))
}

private[lightgbm_spark] object SparkRow {
  def of(frame: DataFrame): RDD[SparkRow] = frame.queryExecution.toRdd.map(new SparkRow(_))
}
