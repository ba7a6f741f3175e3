package lightgbm_spark.data

import org.apache.hadoop.conf.Configuration
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.{DataFrame, SparkSession}

/** The only file that touches what Spark does not promise to keep stable. */
private[lightgbm_spark] object SparkInternals {

  /** Spark's own rows, which spare a boxed copy of every cell. Each is valid until the next. */
  def rows(frame: DataFrame): RDD[InputRow] = frame.queryExecution.toRdd.map(new InputRow(_))

  /** With the session's settings, where users keep the credentials of object stores. */
  def hadoopConfiguration(spark: SparkSession): Configuration = spark.sessionState.newHadoopConf()

  final class InputRow(row: InternalRow) {
    def isNull(field: Int): Boolean = row.isNullAt(field)
    def boolean(field: Int): Boolean = row.getBoolean(field)
    def double(field: Int): Double = row.getDouble(field)
    def long(field: Int): Long = row.getLong(field)

    /** Spark stores a vector as (0 if sparse, size, indices, values). */
    def vector(field: Int): Vector = {
      val struct = row.getStruct(field, 4)
      val values = struct.getArray(3).toDoubleArray()
      if (struct.getByte(0) != 0) new DenseVector(values)
      else new SparseVector(struct.getInt(1), struct.getArray(2).toIntArray(), values)
    }
  }
}
