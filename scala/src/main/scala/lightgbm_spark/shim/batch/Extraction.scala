package lightgbm_spark.shim.batch

import scala.collection.mutable

import lightgbm_spark.shim.{Assembler, NumberTypes}
import lightgbm_spark.shim.batch.Calls.{functionOf, movableIn, named}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.{ArrayType, DoubleType}

/**
 * Moves one group of calls out of `expressions`, into an operator above `child`. The operator also
 * keeps the columns that are `needed`.
 */
private[batch] final class Extraction(
    expressions: Seq[Expression],
    child: LogicalPlan,
    needed: AttributeSet) {
  private val calls = {
    def groupOf(call: Expression) = (functionOf(call).source, call.children.map(_.canonicalized))
    val all = expressions.flatMap(movableIn)
    all.filter(groupOf(_) == groupOf(all.head))
  }
  private val functions = calls.map(functionOf).distinct
  private val results = functions.map { function =>
    Alias(calls.find(functionOf(_) == function).get, function.toString)().toAttribute
  }

  /** The expressions, with the operator's results in place of the calls. */
  val rewritten: Seq[Expression] = expressions.map(_.transformDown {
    case call if calls.contains(call) => results(functions.indexOf(functionOf(call)))
  })

  private val used = needed ++ AttributeSet(rewritten)

  val operator: LogicalPlan = withoutAssembler.getOrElse(over(child, calls.head.children(0), None))

  /** Reads the inputs of a VectorAssembler right below, if nothing else uses its vector. */
  private def withoutAssembler: Option[LogicalPlan] = (calls.head.children(0), child) match {
    case (vector: Attribute, project: Project) if !used.contains(vector) =>
      val (made, others) = project.projectList.partition(_.exprId == vector.exprId)
      made.flatMap(_.children).flatMap(Assembler.of).headOption.map { case (assembler, inputs) =>
        val columns = inputs.map(named)
        val numbers = CreateArray(columns.map(_.toAttribute), useStringTypeWhenEmpty = false)
        over(Project((others ++ columns).distinct, project.child), numbers, Some(assembler))
      }
    case _ => None
  }

  private def over(source: LogicalPlan, numbers: Expression, assembler: Option[Assembler]) = {
    // A constant stays in the operator, and anything else that is not a column is computed below.
    val computed = mutable.Buffer.empty[NamedExpression]
    def input(expression: Expression): Expression = uncast(expression) match {
      case plain @ (_: Attribute | _: Literal) => plain
      case other => (computed += named(other)).last.toAttribute
    }
    val numberInputs = uncast(numbers) match {
      case array: CreateArray => array.children.map(input)
      case whole => Seq(input(whole))
    }
    val textInputs = calls.head.children(1) match {
      case array: CreateArray => array.children.map(input)
      case folded => constants(folded)
    }
    val read = source.output.filter((used ++ AttributeSet(numberInputs ++ textInputs)).contains)
    val (kept, below) = (read.filter(used.contains), Project(read ++ computed, source))
    BatchEval(functions, numberInputs, textInputs, assembler, kept, results, below)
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
}
