package lightgbm_spark.data

import lightgbm_spark.scheduling.ExecutorFacts
import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkContext
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.status.api.v1.ExecutorSummary

/** The only file that touches what Spark does not promise to keep stable. */
private[lightgbm_spark] object SparkInternals {

  /** Spark's own rows, which spare a boxed copy of every cell. Each is valid until the next. */
  def rows(frame: DataFrame): RDD[InputRow] = frame.queryExecution.toRdd.map(new InputRow(_))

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
