package lightgbm_spark.shim.batch

import scala.collection.mutable

import lightgbm_spark.shim.batch.Calls.{hasMovable, isCall, named}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.connector.read.streaming.ContinuousStream

/** Moves the calls of [[BatchUdf]]s in an optimized plan into [[BatchEval]] operators. */
private[batch] object ExtractBatchUdfs extends Rule[LogicalPlan] with PredicateHelper {
  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    // Spark turns such a subquery into a join, and the whole plan comes here again.
    case subquery: Subquery if subquery.correlated => plan
    case _
        if !plan.exists(_.expressions.exists(_.exists(isCall))) || plan.exists(isUnbatchedStream) =>
      plan
    case _ =>
      // Spark prunes partitions only if its copy of a join's side is still equal to that side.
      rewrite(plan, plan.outputSet).transformAllExpressions { case copy: DynamicPruningSubquery =>
        copy.withNewPlan(rewrite(copy.buildQuery, copy.buildQuery.outputSet))
      }
  }

  /** A continuous or a real-time stream must not wait for a batch to fill. */
  private def isUnbatchedStream(plan: LogicalPlan) =
    plan.isStreaming && plan.children.isEmpty && (plan.productIterator.exists(
      _.isInstanceOf[ContinuousStream]) ||
      plan.getClass.getMethods.exists(own =>
        own.getName == "realTimeModeDuration" && own.invoke(plan) != None))

  /** These expressions describe the file that is being read, so nothing below may read ahead. */
  private def asksForFile(plan: LogicalPlan) = plan.expressions.exists(_.exists {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  })

  /** Returns a plan with the same rows. It may lack the columns that are not `needed`. */
  private def rewrite(plan: LogicalPlan, needed: AttributeSet): LogicalPlan = plan match {
    case _ if asksForFile(plan) => plan
    case project: Project if project.projectList.exists(hasMovable) =>
      val moved = new Extraction(project.projectList, project.child, AttributeSet.empty)
      rewrite(Project(moved.rewritten.map(named), moved.operator), needed)
    case project: Project => project.mapChildren(rewrite(_, project.references))
    case filter: Filter if conditionsOf(filter).exists(hasMovable) =>
      val (early, late) =
        if (filter.condition.deterministic) conditionsOf(filter).partition(!hasMovable(_))
        else conditionsOf(filter).span(!hasMovable(_))
      val moved = new Extraction(late, filtered(early, filter.child), needed)
      val kept = filter.output.filter(needed.contains)
      rewrite(Project(kept, filtered(moved.rewritten, moved.operator)), needed)
    case python: BaseEvalPython if python.expressions.exists(hasMovable) =>
      val moved = new Extraction(python.expressions, python.child, needed)
      val replaced = python.mapExpressions(python.expressions.zip(moved.rewritten).toMap)
      val kept = python.output.filter(needed.contains)
      rewrite(Project(kept, replaced.withNewChildren(Seq(moved.operator))), needed)
    case join: Join
        if join.joinType.isInstanceOf[InnerLike] && conditionsOf(join).exists(isFilter) =>
      val (late, early) = conditionsOf(join).partition(isFilter)
      val rest = join.mapExpressions(_ => early.reduceOption(And).getOrElse(Literal(true)))
      rewrite(filtered(late, rest), needed)
    case aggregate: Aggregate if aggregate.aggregateExpressions.exists(hasMovable) =>
      rewrite(aboveAggregate(aggregate), needed)
    case global @ GlobalLimit(_, local @ LocalLimit(_, project: Project))
        if project.projectList.exists(hasMovable) && !project.child.isInstanceOf[LocalLimit] =>
      rewrite(limitedFirst(global, local, project), needed)
    case _ => plan.mapChildren(child => rewrite(child, child.outputSet))
  }

  private def conditionsOf(plan: LogicalPlan) = plan.expressions.flatMap(splitConjunctivePredicates)

  /** Whether a join's condition should become a filter. An equality may be the key of the join. */
  private def isFilter(condition: Expression) = condition match {
    case Equality(left, right) if !left.foldable && !right.foldable => false
    case _ => hasMovable(condition)
  }

  private def filtered(conditions: Seq[Expression], child: LogicalPlan) =
    conditions.reduceOption(And).fold(child)(Filter(_, child))

  /** Spark moves a projection below a limit, where whole batches would be evaluated in vain. */
  private def limitedFirst(global: GlobalLimit, local: LocalLimit, project: Project) = {
    def over(child: LogicalPlan, parents: LogicalPlan*) =
      parents.foldLeft(child)((below, parent) => parent.withNewChildren(Seq(below)))
    // A limit right above a sort needs only the top rows.
    if (project.child.isInstanceOf[Sort]) over(project.child, local, global, project)
    else over(project.child, local, project, local, global)
  }

  /** Undoes Spark's merging of a projection into the aggregation below it. */
  private def aboveAggregate(plan: Aggregate): LogicalPlan = {
    val inner = mutable.Buffer.empty[NamedExpression]
    def outer(expression: Expression): Expression = expression match {
      case _: Attribute | _: AggregateExpression => (inner += named(expression)).last.toAttribute
      case _ if plan.groupingExpressions.exists(_.semanticEquals(expression)) =>
        (inner += Alias(expression, "key")()).last.toAttribute
      case _ => expression.mapChildren(outer)
    }
    val list = plan.aggregateExpressions.map(outer).map(named)
    // Its constructor differs between versions of Spark, but starts alike in all.
    val arguments = plan.productIterator.map(_.asInstanceOf[AnyRef]).toArray
    Project(list, plan.makeCopy(arguments.updated(1, inner.distinct.toList)))
  }
}
