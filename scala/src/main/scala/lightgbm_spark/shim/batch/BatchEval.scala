package lightgbm_spark.shim.batch

import lightgbm_spark.util.log
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet, Expression}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan}
import org.apache.spark.sql.execution.{SparkPlan, SparkStrategy}

/**
 * The logical operator that gives the `kept` columns of its child, and the result of each function.
 * It mixes in none of Spark's traits, because one jar must fit several versions of them.
 *
 * @param numbers one vector, one array, or any number of plain numbers
 */
private[batch] final case class BatchEval(
    functions: Seq[BatchUdf],
    numbers: Seq[Expression],
    texts: Seq[Expression],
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
      case BatchEval(functions, numbers, texts, kept, results, child) =>
        Seq(BatchEvalExec(functions, numbers, texts, kept, results, planLater(child)))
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
    val hasManyLocalRows = dataset.queryExecution.analyzed.exists {
      case local: LocalRelation => local.data.lengthCompare(driverRows) > 0
      case _ => false
    }
    // This changes no partition, but the optimizer cannot evaluate through it.
    if (hasManyLocalRows) dataset.toDF().coalesce(Int.MaxValue) else dataset.toDF()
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
