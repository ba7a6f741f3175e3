package lightgbm_spark.shim

import scala.util.Try

import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.Row
import org.apache.spark.sql.catalyst.expressions.{Cast, CreateNamedStruct, Expression, ScalaUDF}
import org.apache.spark.sql.types.DoubleType

/**
 * Describes a VectorAssembler over plain numbers, so that its inputs can be read directly. Its own
 * function boxes and copies each cell several times, which for wide rows takes longer than all the
 * rest of a fit.
 */
private[lightgbm_spark] final class Assembler private (original: Row => Vector, width: Int)
    extends Serializable {
  val keepsMissing: Boolean = Try(original(Row.fromSeq(Seq.fill(width)(null)))).isSuccess

  def isSparse(nonZeros: Int): Boolean = 1.5 * (nonZeros + 1.0) < width

  /** Fails with the VectorAssembler's own error for this row, which has a null or NaN. */
  def fail(cells: Seq[Any]): Unit = original(Row.fromSeq(cells))
}

private[lightgbm_spark] object Assembler {

  /** Recognises a VectorAssembler of plain numbers. Returns it, and its inputs without casts. */
  private[shim] def of(vector: Expression): Option[(Assembler, List[Expression])] =
    (vector, vector.children.toList) match {
      case (udf: ScalaUDF, List(struct: CreateNamedStruct)) =>
        val inputs = struct.valExprs.toList.map {
          case cast: Cast if cast.dataType == DoubleType => cast.child
          case other => other
        }
        if (inputs.exists(input => NumberTypes.codeOf(input.dataType) < 0)) None
        else ofFunction(udf.function, inputs.size).map(_ -> inputs)
      case _ => None
    }

  /** Returns None unless `function` is a VectorAssembler's, and assembles a test row correctly. */
  private def ofFunction(function: AnyRef, width: Int): Option[Assembler] =
    Some(function)
      .filter(_.getClass.getName.startsWith("org.apache.spark.ml.feature.VectorAssembler$"))
      .map(_.asInstanceOf[Row => Vector])
      .filter { original =>
        val probe = Array.tabulate(width)(_ - 1.5)
        original(Row.fromSeq(probe.toList)) == Vectors.dense(probe)
      }
      .map(new Assembler(_, width))
}
