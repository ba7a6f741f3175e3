package lightgbm_spark.data

import java.nio.charset.StandardCharsets.ISO_8859_1

import scala.collection.mutable.ArrayBuilder
import scala.util.Try
import scala.util.control.NonFatal

import lightgbm_spark.plan.refuse
import lightgbm_spark.scheduling.ExecutorFacts
import org.apache.commons.lang3.reflect.MethodUtils
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkContext
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}
import org.apache.spark.ml.{PipelineModel, Transformer}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.types.{DataType, DoubleType, StructField}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.status.api.v1.ExecutorSummary
import org.apache.spark.unsafe.types.UTF8String
import org.slf4j.LoggerFactory

/** The only file that touches what Spark does not promise to keep stable. */
private[lightgbm_spark] object SparkInternals {

  /**
   * Spark's own rows, which spare a boxed copy of every cell.
   *
   * @param strings the places of the string features. The frame's fields that follow theirs are
   *   booleans, or numbers other than decimals
   */
  private[data] def rows(frame: DataFrame, strings: Array[Int]): RDD[InputRow] = {
    val firstNumber = InputFrame.FirstString + strings.length
    val kinds = frame.schema.drop(firstNumber).map(field => Numbers.kindOf(field.dataType)).toArray
    val plan = frame.queryExecution.executedPlan
    val batched =
      try rowsOfBatches(plan, strings)
      catch {
        // A vendor's Spark may have other classes. The rows are the same either way.
        case error @ (NonFatal(_) | _: LinkageError) =>
          LoggerFactory.getLogger("lightgbm_spark").info("The input is read row by row.", error)
          None
      }
    batched.getOrElse(frame.queryExecution.toRdd.mapPartitions { rows =>
      val values = new Array[Double](kinds.length)
      rows.map(row => new Row(row, readNumbers(row, firstNumber, kinds, values), None))
    })
  }

  /** With the session's settings, where users keep the credentials of object stores. */
  def hadoopConfiguration(spark: SparkSession): Configuration = spark.sessionState.newHadoopConf()

  /** The parts of a name such as ``a.`b.c` ``. */
  def partsOfName(name: String): List[String] = UnresolvedAttribute.parseAttributeName(name).toList

  /** Spark shows a CHAR column as a string, and keeps its type in the metadata. */
  def isChar(field: StructField): Boolean = {
    val key = "__CHAR_VARCHAR_TYPE_STRING"
    (if (field.metadata.contains(key)) field.metadata.getString(key) else field.dataType.typeName)
      .startsWith("char(")
  }

  /** None for a type without one, and for strings that compare by their bytes. */
  def collationName(dataType: DataType): Option[String] =
    " collate (\\S+)".r.findFirstMatchIn(dataType.typeName).map(_.group(1).split('.').last)

  /** Strings that a collation of Spark 4 takes for equal get equal keys. */
  def collationKey(name: String): String => String = {
    val factory = Try(Class.forName("org.apache.spark.sql.catalyst.util.CollationFactory"))
      .getOrElse(refuse(s"The model compares strings as $name, which needs Spark 4."))
    val id = factory.getMethod("collationNameToId", classOf[String]).invoke(null, name)
    val key = factory.getMethod("getCollationKeyBytes", classOf[UTF8String], classOf[Int])
    text =>
      new String(
        key.invoke(null, UTF8String.fromString(text), id).asInstanceOf[Array[Byte]],
        ISO_8859_1)
  }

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

  /** If the numbers come unchanged from a columnar scan, with at most filters in between. */
  private def rowsOfBatches(plan: SparkPlan, strings: Array[Int]): Option[RDD[InputRow]] = {
    // Spark moves nothing past a VectorAssembler, which therefore has a projection of its own.
    val Selection(all, condition, source) = selection(plan, projections = 2)
    val assembly = assembled(all(InputFrame.Features))
    val (others, numbers) = assembly.fold(all.splitAt(InputFrame.FirstString + strings.length)) {
      case (_, inputs) =>
        (all.updated(InputFrame.Features, Literal(0)), inputs)
    }
    val ordinalOf = source.output.map(_.exprId).zipWithIndex.toMap
    val ordinals = numbers.collect { case column: Attribute => ordinalOf(column.exprId) }.toArray
    val isPlain = ordinals.nonEmpty && ordinals.length == numbers.size &&
      source.children.isEmpty && plan.subqueriesAll.isEmpty &&
      (condition +: others).forall(_.deterministic)
    Some(source).filter(_ => isPlain).map(withWideBatches).filter(_.supportsColumnar).map { scan =>
      val reader = new BatchReader(
        BindReferences.bindReference(condition, source.output),
        others.map(BindReferences.bindReference[Expression](_, source.output)),
        new SliceReader(
          ordinals,
          numbers.map(column => Numbers.kindOf(column.dataType)).toArray,
          strings,
          assembly.map(_._1))
      )
      val rows =
        scan.executeColumnar().setName("lightgbm-spark batches").mapPartitionsWithIndex(reader.read)
      // It gives the session's settings to the tasks, and passes on whatever they yield.
      new SQLExecutionRDD(rows.asInstanceOf[RDD[InternalRow]], plan.conf)
        .asInstanceOf[RDD[InputRow]]
    }
  }

  /** A plan's columns, and the condition for its rows, in terms of the columns of `source`. */
  private case class Selection(columns: List[Expression], keeps: Expression, source: SparkPlan)

  private def selection(plan: SparkPlan, projections: Int): Selection = {
    def below(projections: Int) = {
      val child = plan.children.head
      val found = selection(child, projections)
      val meaning = child.output.map(_.exprId).zip(found.columns).toMap
      (found, (_: Expression).transformUp { case column: Attribute => meaning(column.exprId) })
    }
    plan match {
      case _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec =>
        selection(plan.children.head, projections)
      case project: ProjectExec if projections > 0 =>
        val (found, inlined) = below(projections - 1)
        found.copy(columns = project.projectList.toList.map {
          case alias: Alias => inlined(alias.child)
          case column => inlined(column)
        })
      case filter: FilterExec =>
        val (found, inlined) = below(projections)
        found.copy(keeps = If(found.keeps, inlined(filter.condition), Literal(false)))
      case source => Selection(source.output.toList, Literal(true), source)
    }
  }

  /** A VectorAssembler of plain numbers, and those without its casts to double. */
  private def assembled(vector: Expression): Option[(Assembler, List[Expression])] =
    (vector, vector.children.toList) match {
      case (udf: ScalaUDF, List(struct: CreateNamedStruct)) =>
        val inputs = struct.valExprs.toList.map {
          case cast: Cast if cast.dataType == DoubleType => cast.child
          case other => other
        }
        if (inputs.exists(input => Numbers.kindOf(input.dataType) < 0)) None
        else Assembler.of(udf.function, inputs.size).map(_ -> inputs)
      case _ => None
    }

  private final class BatchReader(keeps: Expression, fields: List[Expression], slices: SliceReader)
      extends Serializable {
    def read(partition: Int, batches: Iterator[ColumnarBatch]): Iterator[InputRow] = {
      val (filter, projection) = (Predicate.create(keeps), UnsafeProjection.create(fields))
      filter.initialize(partition)
      projection.initialize(partition)
      batches.flatMap { batch =>
        def row(at: Int, features: Option[RowCells]) =
          new Row(projection(batch.getRow(at)), Array.emptyDoubleArray, features)
        val kept = new ArrayBuilder.ofInt
        loop(batch.numRows)(at => if (filter.eval(batch.getRow(at))) kept += at)
        slices.cut(batch, kept.result()).flatMap { rows =>
          val slice = slices.read(batch, rows, row(_, None))
          Iterator.tabulate(rows.length)(at => row(rows(at), Some(new RowCells.OfSlice(slice, at))))
        }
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

  private final class Row(
      row: InternalRow,
      values: Array[Double],
      override val sliced: Option[RowCells])
      extends InputRow {
    override def isNull(field: Int): Boolean = row.isNullAt(field)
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
