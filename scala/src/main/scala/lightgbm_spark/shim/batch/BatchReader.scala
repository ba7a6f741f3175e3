package lightgbm_spark.shim.batch

import java.util.Arrays.fill

import lightgbm_spark.shim.{Assembler, NumberTypes, SparkColumn}
import lightgbm_spark.util.loop
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Expression}
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.ArrayType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Copies the inputs of a [[BatchEval]], which are bound columns or constants, to an evaluator. */
private[batch] final class BatchReader(
    numbers: List[Expression],
    texts: List[Expression],
    assembler: Option[Assembler],
    val evaluator: BatchEvaluator) {
  private val (positions, columns) = (evaluator.positions, evaluator.numbers)
  private val (inputs, textInputs) = (numbers.toArray, texts.toArray)
  private val kinds = inputs.map(input => NumberTypes.codeOf(input.dataType))
  private val arePlain = kinds.forall(_ >= 0)
  private val refusesMissing = assembler.exists(!_.keepsMissing)
  private val ordinals = inputs.map {
    case column: BoundReference => column.ordinal
    case _ => -1
  }

  /** For each position in a row, the column that it goes to, or -1. */
  private lazy val columnAt = {
    val all = Array.fill(positions.foldLeft(0)(_ max _) + 1)(-1)
    loop(positions.length)(column => if (positions(column) >= 0) all(positions(column)) = column)
    all
  }

  private def isRead(position: Int, width: Int) = position >= 0 && position < width

  def read(batch: ColumnarBatch, first: Int, rows: Int): Unit =
    if (!arePlain) loop(rows)(at => read(batch.getRow(first + at), at))
    else {
      evaluator.requireWidth(inputs.length)
      val range = Array.range(first, first + rows)
      if (refusesMissing) requireComplete(batch, range)
      loop(positions.length) { column =>
        val (at, into) = (positions(column), columns(column))
        if (!isRead(at, inputs.length)) fill(into, 0.0)
        else if (ordinals(at) < 0) fill(into, constant(at))
        else columnOf(batch, at).read(range, into, 0)
      }
      if (textInputs.nonEmpty) loop(rows)(at => readTexts(batch.getRow(first + at), at))
    }

  /** Makes `row` the row `at` of the batch. */
  def read(row: InternalRow, at: Int): Unit = {
    if (arePlain) readPlain(row, at)
    else
      (inputs(0).eval(row), inputs(0).dataType) match {
        case (null, _) => evaluator.requireWidth(-1)
        case (array: ArrayData, ArrayType(element, _)) =>
          readArray(array, NumberTypes.codeOf(element), at)
        case (vector, _) => readVector(vector.asInstanceOf[InternalRow], at)
      }
    readTexts(row, at)
  }

  private def columnOf(batch: ColumnarBatch, position: Int) =
    new SparkColumn(batch.column(ordinals(position)), kinds(position))

  private def constant(position: Int): Double =
    NumberTypes.read(InternalRow(inputs(position).eval()), 0, kinds(position))

  private def readPlain(row: InternalRow, at: Int): Unit = {
    evaluator.requireWidth(inputs.length)
    if (refusesMissing) requireComplete(row)
    loop(positions.length) { column =>
      val position = positions(column)
      columns(column)(at) = if (isRead(position, inputs.length)) number(row, position) else 0
    }
  }

  private def number(row: InternalRow, position: Int): Double =
    if (ordinals(position) < 0) constant(position)
    else NumberTypes.read(row, ordinals(position), kinds(position))

  /** Fails as the VectorAssembler would, also for a missing input that the model does not use. */
  private def requireComplete(row: InternalRow): Unit =
    loop(inputs.length) { position =>
      if (number(row, position).isNaN)
        assembler.get.fail(
          inputs.indices.map(at => if (inputs(at).eval(row) == null) null else number(row, at)))
    }

  private def requireComplete(batch: ColumnarBatch, rows: Array[Int]): Unit = {
    val values = new Array[Double](rows.length)
    loop(inputs.length) { position =>
      columnOf(batch, position).read(rows, values, 0)
      loop(rows.length)(at => if (values(at).isNaN) requireComplete(batch.getRow(rows(at))))
    }
  }

  private def readArray(array: ArrayData, kind: Int, at: Int): Unit = {
    val width = array.numElements()
    evaluator.requireWidth(width)
    loop(positions.length) { column =>
      val position = positions(column)
      columns(column)(at) =
        if (isRead(position, width)) NumberTypes.read(array, position, kind) else 0
    }
  }

  /** Spark stores a vector as (0 if sparse, size, indices, values). */
  private def readVector(vector: InternalRow, at: Int): Unit =
    if (vector.getByte(0) != 0) readArray(vector.getArray(3), NumberTypes.Doubles, at)
    else {
      evaluator.requireWidth(vector.getInt(1))
      val (indices, values) = (vector.getArray(2), vector.getArray(3))
      loop(columns.length)(columns(_)(at) = 0)
      loop(indices.numElements()) { n =>
        val position = indices.getInt(n)
        if (isRead(position, columnAt.length) && columnAt(position) >= 0)
          columns(columnAt(position))(at) = values.getDouble(n)
      }
    }

  private def readTexts(row: InternalRow, at: Int): Unit =
    loop(textInputs.length) { column =>
      val text = textInputs(column).eval(row)
      evaluator.texts(column)(at) = if (text == null) null else text.toString
    }
}
