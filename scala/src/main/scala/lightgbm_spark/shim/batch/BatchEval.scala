package lightgbm_spark.shim.batch

import lightgbm_spark.shim.Assembler
import lightgbm_spark.util.{log, when}
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/**
 * The logical operator that gives the `kept` columns of its child, and the result of each function.
 * It mixes in none of Spark's traits, because one jar must fit several versions of them.
 *
 * @param numbers one vector, one array, or any number of plain numbers
 * @param assembler the VectorAssembler whose inputs the numbers are, which may refuse missing ones
 */
private[batch] final case class BatchEval(
    functions: Seq[BatchUdf],
    numbers: Seq[Expression],
    texts: Seq[Expression],
    assembler: Option[Assembler],
    kept: Seq[Attribute],
    results: Seq[Attribute],
    child: LogicalPlan)
    extends LogicalPlan {
  override def children: Seq[LogicalPlan] = Seq(child)
  override def output: Seq[Attribute] = kept ++ results
  override def producedAttributes: AttributeSet = AttributeSet(results)
  override def maxRows: Option[Long] = child.maxRows

  override protected def withNewChildrenInternal(all: IndexedSeq[LogicalPlan]): LogicalPlan =
    copy(child = all.head)
}

private[lightgbm_spark] object Batching {
  private object PlanBatchEval extends SparkStrategy {
    override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
      case BatchEval(functions, numbers, texts, assembler, kept, results, child) =>
        Seq(BatchEvalExec(functions, numbers, texts, assembler, kept, results, planLater(child)))
      case _ => Nil
    }
  }

  /**
   * Teaches the session to evaluate [[BatchUdf]]s in batches, and returns the rows to apply them
   * to. Spark evaluates a projection of rows that are on the driver right there, one by one. That
   * saves a job, and is left as it is for up to `driverRows` rows.
   */
  def prepared(dataset: Dataset[_], driverRows: Int): DataFrame = {
    try install(dataset)
    catch {
      // A vendor's Spark may have other classes. The results are the same either way.
      case error: LinkageError => log.warn("Models score row by row in this Spark.", error)
    }
    def isOnDriver(rows: LogicalPlan) = localRows(rows).exists(_ > driverRows)
    val rows = dataset.toDF()
    /* The optimizer cannot evaluate through a coalesce, and this one leaves the partitions as they
     * are. */
    if (isOnDriver(rows.queryExecution.analyzed) && isOnDriver(
        dataset.toDF().queryExecution.withCachedData))
      rows.coalesce(Int.MaxValue)
    else rows
  }

  /** Returns the size of the input, if the optimizer would evaluate the whole plan on the driver. */
  private def localRows(plan: LogicalPlan): Option[Int] = plan match {
    case local: LocalRelation if !local.isStreaming => Some(local.data.size)
    case _: Project | _: Filter | _: GlobalLimit | _: LocalLimit | _: SubqueryAlias | _: View |
        _: ResolvedHint | _: Union =>
      val sizes = plan.children.map(localRows)
      when(sizes.forall(_.nonEmpty))(sizes.flatten.sum)
    case _ => None
  }

  private def install(dataset: Dataset[_]): Unit = {
    val hooks = dataset.sparkSession.experimental
    hooks.synchronized {
      if (!hooks.extraStrategies.contains(PlanBatchEval)) hooks.extraStrategies :+= PlanBatchEval
      if (!hooks.extraOptimizations.contains(ExtractBatchUdfs))
        hooks.extraOptimizations :+= ExtractBatchUdfs
    }
  }
}
