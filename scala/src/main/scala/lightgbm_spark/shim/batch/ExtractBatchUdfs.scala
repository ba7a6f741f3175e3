package lightgbm_spark.shim.batch

import scala.collection.mutable

import lightgbm_spark.shim.NumberTypes
import lightgbm_spark.util.when
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.InnerLike
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.{ArrayType, DoubleType}

/** Moves the calls of [[BatchUdf]]s in an optimized plan into [[BatchEval]] operators. */
private[batch] object ExtractBatchUdfs extends Rule[LogicalPlan] with PredicateHelper {
  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    // Spark turns such a subquery into a join, and the whole plan comes here again.
    case subquery: Subquery if subquery.correlated => plan
    case _ =>
      if (plan.exists(_.expressions.exists(_.exists(isCall)))) rewrite(plan, plan.outputSet)
      else plan
  }

  private def isCall(expression: Expression) = expression match {
    case udf: ScalaUDF => udf.function.isInstanceOf[BatchUdf] && udf.deterministic
    case _ => false
  }

  private def functionOf(call: Expression) =
    call.asInstanceOf[ScalaUDF].function.asInstanceOf[BatchUdf]

  /**
   * Returns the calls that can move, inner ones first. A call in a branch stays, because the branch
   * may keep rows from it that it would refuse.
   */
  private def callsIn(expression: Expression): Seq[Expression] = {
    val evaluated = expression match {
      case _: HigherOrderFunction | _: aggregate.AggregateExpression => Nil
      case _ if expression.exists(own => isCall(own) && functionOf(own).needsBatches) =>
        expression.children
      case branches: ConditionalExpression => branches.alwaysEvaluatedInputs
      case _: And | _: Or => expression.children.take(1)
      case _ => expression.children
    }
    evaluated.flatMap(callsIn) ++ when(isCall(expression))(expression)
  }

  private def hasCall(expression: Expression) =
    expression.exists(isCall) && callsIn(expression).nonEmpty

  /** These expressions describe the file that is being read, so nothing below may read ahead. */
  private def asksForFile(plan: LogicalPlan) = plan.expressions.exists(_.exists {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  })

  /** Returns a plan with the same rows. It may lack the columns that are not `needed`. */
  private def rewrite(plan: LogicalPlan, needed: AttributeSet): LogicalPlan = plan match {
    case _ if asksForFile(plan) => plan
    case project: Project if project.projectList.exists(hasCall) =>
      val (list, child) = extract(project.projectList, project.child, AttributeSet.empty)
      rewrite(Project(list.map(_.asInstanceOf[NamedExpression]), child), needed)
    case project: Project => project.mapChildren(rewrite(_, project.references))
    case filter: Filter if splitConjunctivePredicates(filter.condition).exists(hasCall) =>
      val (early, late) = splitConjunctivePredicates(filter.condition)
        .partition(condition => !hasCall(condition) && filter.condition.deterministic)
      val (conditions, child) = extract(late, filtered(early, filter.child), needed)
      val kept = filter.output.filter(needed.contains)
      rewrite(Project(kept, filtered(conditions, child)), needed)
    case join: Join
        if join.joinType.isInstanceOf[InnerLike] && join.condition.toSeq
          .flatMap(splitConjunctivePredicates)
          .exists(hasCall) =>
      val (late, early) = splitConjunctivePredicates(join.condition.get).partition(hasCall)
      val rest = join.mapExpressions(_ => early.reduceOption(And).getOrElse(Literal(true)))
      rewrite(filtered(late, rest), needed)
    case aggregate: Aggregate if aggregate.aggregateExpressions.exists(hasCall) =>
      rewrite(aboveAggregate(aggregate), needed)
    case global @ GlobalLimit(_, local @ LocalLimit(_, project: Project))
        if project.projectList.exists(hasCall) && !project.child.isInstanceOf[LocalLimit] =>
      rewrite(limitedFirst(global, local, project), needed)
    case _ => plan.mapChildren(child => rewrite(child, child.outputSet))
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
      case _: Literal => expression
      case _ if expression.isInstanceOf[CreateArray] || hasCall(expression) =>
        expression.mapChildren(outer)
      case _ => (inner += named(expression)).last.toAttribute
    }
    val list = plan.aggregateExpressions.map(outer(_).asInstanceOf[NamedExpression])
    // Its constructor differs between versions of Spark, but starts alike in all.
    val arguments = plan.productIterator.map(_.asInstanceOf[AnyRef]).toArray
    Project(list, plan.makeCopy(arguments.updated(1, inner.distinct.toList)))
  }

  /** Puts an operator for one group of calls above `child`, and replaces the calls by its results. */
  private def extract(
      expressions: Seq[Expression],
      child: LogicalPlan,
      needed: AttributeSet): (Seq[Expression], LogicalPlan) = {
    def groupOf(call: Expression) = (functionOf(call).source, call.children.map(_.canonicalized))
    val all = expressions.flatMap(callsIn)
    val calls = all.filter(groupOf(_) == groupOf(all.head))
    val functions = calls.map(functionOf).distinct
    val results = functions.map { function =>
      Alias(calls.find(functionOf(_) == function).get, function.toString)().toAttribute
    }
    val replaced = expressions.map(_.transformDown {
      case call if calls.contains(call) => results(functions.indexOf(functionOf(call)))
    })

    // A constant stays in the operator, and anything else that is not a column is computed below.
    val computed = mutable.Buffer.empty[NamedExpression]
    def input(expression: Expression): Expression = uncast(expression) match {
      case plain @ (_: Attribute | _: Literal) => plain
      case array: CreateArray => array
      case other => (computed += named(other)).last.toAttribute
    }
    val arguments = calls.head.children.map(input).map {
      case array: CreateArray => array.children.map(input)
      case whole => Seq(whole)
    }
    val used = needed ++ AttributeSet(replaced)
    val read = child.output.filter((used ++ AttributeSet(arguments.flatten)).contains)
    val below = Project(read ++ computed, child)
    val texts =
      if (calls.head.children(1).isInstanceOf[CreateArray]) arguments(1)
      else constants(arguments(1).head)
    (
      replaced,
      BatchEval(functions, arguments.head, texts, read.filter(used.contains), results, below))
  }

  /** Spark folds an array of constants, such as an empty one, into one literal. */
  private def constants(array: Expression): Seq[Expression] = {
    val elementType = array.dataType.asInstanceOf[ArrayType].elementType
    val values = array.eval().asInstanceOf[ArrayData]
    values.toObjectArray(elementType).toList.map(Literal(_, elementType))
  }

  /** Removes a cast to doubles from numbers that the operator can read as they are. */
  private def uncast(expression: Expression): Expression = expression match {
    case cast: Cast =>
      (cast.child.dataType, cast.dataType) match {
        case (from, DoubleType) if NumberTypes.codeOf(from) >= 0 => cast.child
        case (ArrayType(from, _), ArrayType(DoubleType, _)) if NumberTypes.codeOf(from) >= 0 =>
          cast.child
        case _ => cast
      }
    case _ => expression
  }

  private def named(expression: Expression): NamedExpression = expression match {
    case own: NamedExpression => own
    case _ => Alias(expression, "input")()
  }
}
