package lightgbm_spark.shim

import scala.collection.mutable.ArrayBuilder
import scala.reflect.ClassTag
import scala.util.control.NonFatal

import lightgbm_spark.util.{log, loop, when}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.datasources.HadoopFsRelation
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/**
 * One batch of a columnar scan. `columns` are the numeric features, and `kinds` their
 * [[NumberTypes]]. `assembler` is present if the query turns them into a vector. `rows` are the
 * rows that pass the query's filters, and `fields` returns the other fields of a row.
 */
private[lightgbm_spark] final class ScannedBatch(
    val columns: Array[ColumnVector],
    val kinds: Array[Int],
    val assembler: Option[Assembler],
    val rows: Array[Int],
    val fields: Int => SparkRow)

/** Reads numeric features straight from the batches of a columnar scan, such as Parquet's. */
private[lightgbm_spark] object ColumnarScan {

  /**
   * Converts each batch, or returns None unless the features come from such a scan with only
   * filters in between. The features are the inputs of a VectorAssembler in `vectorField`, or else
   * the fields from `firstNumber` on.
   */
  def read[A: ClassTag](frame: DataFrame, vectorField: Int, firstNumber: Int)(
      convert: ScannedBatch => Iterator[A]): Option[RDD[A]] = {
    val plan = frame.queryExecution.executedPlan
    try
      scanOf(plan, vectorField, firstNumber).map { case (scan, reader) =>
        val batches = scan.executeColumnar().setName("lightgbm-spark batches")
        val rows = batches.mapPartitionsWithIndex(reader.read(_, _).flatMap(convert))
        // This RDD gives the session's settings to the tasks, and passes on whatever they yield.
        new SQLExecutionRDD(rows.asInstanceOf[RDD[InternalRow]], plan.conf).asInstanceOf[RDD[A]]
      }
    catch {
      // A vendor's Spark may have other classes. The rows are the same either way.
      case error @ (NonFatal(_) | _: LinkageError) =>
        log.info("The input is read row by row.", error)
        None
    }
  }

  private def scanOf(plan: SparkPlan, vectorField: Int, firstNumber: Int) = {
    // Spark moves nothing past a VectorAssembler, which therefore has a projection of its own.
    val Selection(all, condition, source) = selection(plan, projections = 2)
    val assembly = Assembler.of(all(vectorField))
    val (others, numbers) = assembly.fold(all.splitAt(firstNumber)) { case (_, inputs) =>
      (all.updated(vectorField, Literal(0)), inputs)
    }
    val ordinalOf = source.output.map(_.exprId).zipWithIndex.toMap
    val ordinals = numbers.collect { case column: Attribute => ordinalOf(column.exprId) }.toArray
    val isPlain = ordinals.nonEmpty && ordinals.length == numbers.size &&
      source.children.isEmpty && plan.subqueriesAll.isEmpty &&
      (condition +: others).forall(_.deterministic)
    def bound(expression: Expression) = BindReferences.bindReference(expression, source.output)
    when(isPlain)(withWideBatches(source)).filter(_.supportsColumnar).map { scan =>
      val kinds = numbers.map(column => NumberTypes.codeOf(column.dataType)).toArray
      scan -> BatchReader(bound(condition), others.map(bound), ordinals, kinds, assembly.map(_._1))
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

  private final case class BatchReader(
      condition: Expression,
      fields: List[Expression],
      ordinals: Array[Int],
      kinds: Array[Int],
      assembler: Option[Assembler]) {
    def read(partition: Int, batches: Iterator[ColumnarBatch]): Iterator[ScannedBatch] = {
      val (filter, projection) = (Predicate.create(condition), UnsafeProjection.create(fields))
      filter.initialize(partition)
      projection.initialize(partition)
      batches.map { batch =>
        val kept = new ArrayBuilder.ofInt
        loop(batch.numRows)(at => if (filter.eval(batch.getRow(at))) kept += at)
        def fieldsOf(row: Int) = new SparkRow(projection(batch.getRow(row)))
        new ScannedBatch(ordinals.map(batch.column), kinds, assembler, kept.result(), fieldsOf)
      }
    }
  }

  /**
   * Spark does not scan more than 100 columns in batches, since it would generate too much code. No
   * code is generated here, so the scan gets a session of its own without that limit.
   */
  private def withWideBatches(scan: SparkPlan): SparkPlan =
    if (scan.supportsColumnar || !scan.isInstanceOf[FileSourceScanExec]) scan
    else
      scan.makeCopy(scan.productIterator.toArray.map {
        case relation: HadoopFsRelation =>
          val session =
            SparkInternals.call(relation.sparkSession, "cloneSession").asInstanceOf[SparkSession]
          session.conf.set("spark.sql.codegen.maxFields", Int.MaxValue.toString)
          val arguments = (relation.productIterator.toList :+ session).map(_.asInstanceOf[AnyRef])
          relation.getClass.getConstructors.head.newInstance(arguments: _*).asInstanceOf[AnyRef]
        case other => other.asInstanceOf[AnyRef]
      })
}
