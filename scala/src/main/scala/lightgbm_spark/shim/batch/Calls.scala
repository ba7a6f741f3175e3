package lightgbm_spark.shim.batch

import lightgbm_spark.util.when
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression

/** Finds the calls of [[BatchUdf]]s in expressions. */
private[batch] object Calls {
  def isCall(expression: Expression): Boolean = expression match {
    case udf: ScalaUDF => udf.function.isInstanceOf[BatchUdf] && udf.deterministic
    case _ => false
  }

  def functionOf(call: Expression): BatchUdf =
    call.asInstanceOf[ScalaUDF].function.asInstanceOf[BatchUdf]

  /**
   * Returns the calls that can move, inner ones first. A call in a branch stays, because the branch
   * may keep rows from it that it would refuse.
   */
  def movableIn(expression: Expression): Seq[Expression] = {
    val evaluated = expression match {
      case _: HigherOrderFunction | _: AggregateExpression => Nil
      case _ if expression.exists(own => isCall(own) && functionOf(own).needsBatches) =>
        expression.children
      case branches: ConditionalExpression => branches.alwaysEvaluatedInputs
      case _: And | _: Or => expression.children.take(1)
      case _ => expression.children
    }
    evaluated.flatMap(movableIn) ++ when(isCall(expression))(expression)
  }

  def hasMovable(expression: Expression): Boolean =
    expression.exists(isCall) && movableIn(expression).nonEmpty

  def named(expression: Expression): NamedExpression = expression match {
    case own: NamedExpression => own
    case _ => Alias(expression, "input")()
  }
}
