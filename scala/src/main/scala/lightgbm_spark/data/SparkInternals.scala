package lightgbm_spark.data

import lightgbm_spark.scheduling.ExecutorFacts
import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkContext
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.types._
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.status.api.v1.ExecutorSummary

/** The only file that touches what Spark does not promise to keep stable. */
private[lightgbm_spark] object SparkInternals {

  /**
   * Spark's own rows, which spare a boxed copy of every cell. Each is valid until the next.
   *
   * @param firstNumber from this field on, all are booleans or numbers other than decimals
   */
  def rows(frame: DataFrame, firstNumber: Int): RDD[InputRow] = {
    val kinds =
      frame.schema.drop(firstNumber).map(field => NumberTypes.indexOf(field.dataType)).toArray
    frame.queryExecution.toRdd.mapPartitions { rows =>
      val input = new InputRow(firstNumber, kinds)
      rows.map(input.at)
    }
  }

  /** With the session's settings, where users keep the credentials of object stores. */
  def hadoopConfiguration(spark: SparkSession): Configuration = spark.sessionState.newHadoopConf()

  /** Those that run ordinary tasks. Spark's public tracker does not know their cores. */
  def executors(context: SparkContext): Seq[ExecutorFacts] = {
    val usable = summaries(context).filter { executor =>
      executor.isActive && !executor.isExcluded &&
      executor.totalCores > 0 && executor.resourceProfileId == 0
    }
    usable.sortBy(executor => (executor.id.length, executor.id)).map { executor =>
      val gpus = executor.resources.get("gpu").toList.flatMap(_.addresses)
      ExecutorFacts(
        executor.id,
        executor.hostPort.replaceFirst(":\\d+$", ""),
        executor.totalCores,
        gpus)
    }
  }

  def removalReason(context: SparkContext, id: String): Option[String] =
    summaries(context).find(_.id == id).flatMap(_.removeReason)

  /** As Spark does with one that misses its heartbeats. The public call asks for no other. */
  def replaceExecutor(context: SparkContext, id: String): Unit =
    call(context, "killAndReplaceExecutor", id)

  private def summaries(context: SparkContext): List[ExecutorSummary] = {
    val activeOnly = Boolean.box(false)
    call(call(context, "statusStore"), "executorList", activeOnly)
      .asInstanceOf[Iterable[ExecutorSummary]]
      .toList
  }

  private def call(target: AnyRef, method: String, arguments: AnyRef*): AnyRef =
    MethodUtils.invokeMethod(
      target,
      method,
      arguments.toArray,
      arguments.map(_.getClass).toArray[Class[_]])

  private val NumberTypes =
    Seq(DoubleType, FloatType, LongType, IntegerType, ShortType, ByteType, BooleanType)

  final class InputRow private[SparkInternals] (firstNumber: Int, kinds: Array[Int]) {
    private var row: InternalRow = _
    private val numberValues = new Array[Double](kinds.length)

    private[SparkInternals] def at(next: InternalRow): InputRow = {
      row = next
      this
    }

    def isNull(field: Int): Boolean = row.isNullAt(field)
    def boolean(field: Int): Boolean = row.getBoolean(field)
    def double(field: Int): Double = row.getDouble(field)
    def long(field: Int): Long = row.getLong(field)

    /** With NaN for a null. */
    def numbers(): Vector = {
      loop(kinds.length) { at =>
        val field = firstNumber + at
        numberValues(at) =
          if (row.isNullAt(field)) Double.NaN
          else
            kinds(at) match {
              case 0 => row.getDouble(field)
              case 1 => row.getFloat(field).toDouble
              case 2 => row.getLong(field).toDouble
              case 3 => row.getInt(field).toDouble
              case 4 => row.getShort(field).toDouble
              case 5 => row.getByte(field).toDouble
              case _ => if (row.getBoolean(field)) 1.0 else 0.0
            }
      }
      new DenseVector(numberValues)
    }

    /** Spark stores a vector as (0 if sparse, size, indices, values). */
    def vector(field: Int): Vector = {
      val struct = row.getStruct(field, 4)
      val values = struct.getArray(3).toDoubleArray()
      if (struct.getByte(0) != 0) new DenseVector(values)
      else new SparseVector(struct.getInt(1), struct.getArray(2).toIntArray(), values)
    }
  }
}
