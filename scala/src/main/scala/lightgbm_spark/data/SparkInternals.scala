package lightgbm_spark.data

import scala.util.control.NonFatal

import lightgbm_spark.scheduling.ExecutorFacts
import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkContext
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.ml.{PipelineModel, Transformer}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.status.api.v1.ExecutorSummary
import org.slf4j.LoggerFactory

/** The only file that touches what Spark does not promise to keep stable. */
private[lightgbm_spark] object SparkInternals {

  /**
   * Spark's own rows, which spare a boxed copy of every cell.
   *
   * @param firstNumber from this field on, all are booleans or numbers other than decimals
   */
  private[data] def rows(frame: DataFrame, firstNumber: Int): RDD[InputRow] = {
    val kinds = frame.schema.drop(firstNumber).map(field => Numbers.kindOf(field.dataType)).toArray
    val plan = frame.queryExecution.executedPlan
    val batched =
      try if (kinds.isEmpty) None else rowsOfBatches(plan, firstNumber, kinds)
      catch {
        // A vendor's Spark may have other classes. The rows are the same either way.
        case error @ (NonFatal(_) | _: LinkageError) =>
          LoggerFactory.getLogger("lightgbm_spark").info("The input is read row by row.", error)
          None
      }
    batched.getOrElse(frame.queryExecution.toRdd.mapPartitions { rows =>
      val values = new Array[Double](kinds.length)
      rows.map(row => new Row(row, readNumbers(row, firstNumber, kinds, values)))
    })
  }

  /** With the session's settings, where users keep the credentials of object stores. */
  def hadoopConfiguration(spark: SparkSession): Configuration = spark.sessionState.newHadoopConf()

  /** Its constructor is not public, and `Pipeline.fit` would want the columns of its stages. */
  def pipelineModel(uid: String, stages: Array[Transformer]): PipelineModel =
    classOf[PipelineModel].getConstructor(classOf[String], stages.getClass).newInstance(uid, stages)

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

  /** If the numbers come unchanged from a columnar scan, with at most a filter in between. */
  private def rowsOfBatches(
      plan: SparkPlan,
      firstNumber: Int,
      kinds: Array[Int]): Option[RDD[InputRow]] = {
    def inner(plan: SparkPlan): SparkPlan = plan match {
      case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec =>
        inner(plan.children.head)
      case _ => plan
    }
    Some(inner(plan)).collect { case project: ProjectExec => project }.flatMap { project =>
      val (condition, source) = inner(project.child) match {
        case filter: FilterExec => (filter.condition, inner(filter.child))
        case other => (Literal(true), other)
      }
      val (others, numbers) = project.projectList.toList.splitAt(firstNumber)
      val input = source.output
      val ordinalOf = input.map(_.exprId).zipWithIndex.toMap
      val ordinals = numbers
        .map { case alias: Alias => alias.child; case other => other }
        .collect { case column: Attribute => ordinalOf(column.exprId) }
        .toArray
      val isPlain = ordinals.length == kinds.length && source.children.isEmpty &&
        plan.subqueriesAll.isEmpty && (condition +: others).forall(_.deterministic)
      Some(source).filter(_ => isPlain).map(withWideBatches).filter(_.supportsColumnar).map {
        scan =>
          val keeps = BindReferences.bindReference(condition, input)
          val fields = others.map(BindReferences.bindReference[Expression](_, input))
          val rows =
            scan.executeColumnar().setName("lightgbm-spark batches").mapPartitionsWithIndex {
              (partition, batches) =>
                val (filter, projection) =
                  (Predicate.create(keeps), UnsafeProjection.create(fields))
                filter.initialize(partition)
                projection.initialize(partition)
                val reader = new Numbers.OfBatches(ordinals, kinds)
                batches.flatMap { batch =>
                  reader.start(batch)
                  Iterator.range(0, batch.numRows).filter(at => filter.eval(batch.getRow(at))).map {
                    at =>
                      new Row(projection(batch.getRow(at)), reader.row(at)): InputRow
                  }
                }
            }
          // It gives the session's settings to the tasks, and passes on whatever they yield.
          new SQLExecutionRDD(rows.asInstanceOf[RDD[InternalRow]], plan.conf)
            .asInstanceOf[RDD[InputRow]]
      }
    }
  }

  /**
   * Spark gives up batches beyond 100 columns, for which it would generate too much code. None is
   * generated here, so the scan gets a session of its own without that limit.
   */
  private def withWideBatches(scan: SparkPlan): SparkPlan =
    if (scan.supportsColumnar || !scan.isInstanceOf[FileSourceScanExec]) scan
    else
      scan.makeCopy(scan.productIterator.toArray.map {
        case relation: HadoopFsRelation =>
          val session = call(relation.sparkSession, "cloneSession").asInstanceOf[SparkSession]
          session.conf.set("spark.sql.codegen.maxFields", Int.MaxValue.toString)
          val arguments = (relation.productIterator.toList :+ session).map(_.asInstanceOf[AnyRef])
          relation.getClass.getConstructors.head.newInstance(arguments: _*).asInstanceOf[AnyRef]
        case other => other.asInstanceOf[AnyRef]
      })

  private def readNumbers(
      row: InternalRow,
      first: Int,
      kinds: Array[Int],
      into: Array[Double]): Array[Double] = {
    loop(kinds.length) { at =>
      val field = first + at
      into(at) =
        if (row.isNullAt(field)) Double.NaN
        else
          kinds(at) match {
            case Numbers.Doubles => row.getDouble(field)
            case Numbers.Floats => row.getFloat(field).toDouble
            case Numbers.Longs => row.getLong(field).toDouble
            case Numbers.Ints => row.getInt(field).toDouble
            case Numbers.Shorts => row.getShort(field).toDouble
            case Numbers.Bytes => row.getByte(field).toDouble
            case _ => if (row.getBoolean(field)) 1.0 else 0.0
          }
    }
    into
  }

  private final class Row(row: InternalRow, values: Array[Double]) extends InputRow {
    override def isNull(field: Int): Boolean = row.isNullAt(field)
    override def boolean(field: Int): Boolean = row.getBoolean(field)
    override def double(field: Int): Double = row.getDouble(field)
    override def long(field: Int): Long = row.getLong(field)
    override def text(field: Int): String = row.getUTF8String(field).toString
    override def numbers: Vector = new DenseVector(values)

    override def array(field: Int): Vector = {
      val array = row.getArray(field)
      val own = new Array[Double](array.numElements())
      loop(own.length)(at => own(at) = if (array.isNullAt(at)) Double.NaN else array.getDouble(at))
      new DenseVector(own)
    }

    /** Spark stores a vector as (0 if sparse, size, indices, values). */
    override def vector(field: Int): Vector = {
      val struct = row.getStruct(field, 4)
      val values = struct.getArray(3).toDoubleArray()
      if (struct.getByte(0) != 0) new DenseVector(values)
      else new SparseVector(struct.getInt(1), struct.getArray(2).toIntArray(), values)
    }
  }
}
