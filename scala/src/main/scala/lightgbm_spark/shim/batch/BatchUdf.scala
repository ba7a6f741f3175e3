package lightgbm_spark.shim.batch

import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.Column
import org.apache.spark.sql.functions.udf

/**
 * A function of a row's numbers and strings that can also be evaluated for many rows at once.
 *
 * To Spark's optimizer it is an ordinary UDF, so filters and pruning pass it, and it is dropped if
 * the query does not use it. After that, [[ExtractBatchUdfs]] moves it into an operator of its own.
 * Wherever that rule leaves it in place, Spark calls it row by row.
 */
private[lightgbm_spark] abstract class BatchUdf
    extends ((AnyRef, Array[String]) => Any)
    with Serializable {

  /** Functions with equal sources and arguments share one evaluator. */
  def source: AnyRef

  /** The size of the vector that the function returns, or None if it returns a number. */
  def size: Option[Int]

  /** Whether single rows are so slow that a batch is better even if the query needs few of its rows. */
  def needsBatches: Boolean

  /** Returns an evaluator of these functions, which all have this one's source. */
  def open(all: Seq[BatchUdf]): BatchEvaluator

  def ofRow(numbers: Vector, texts: Array[String]): Array[Double]

  final override def apply(numbers: AnyRef, texts: Array[String]): Any = {
    val values = ofRow(BatchUdf.vectorOf(numbers), texts)
    if (size.isEmpty) values(0) else Vectors.dense(values)
  }

  /** Applies the function to a vector or an array of doubles, and to an array of strings. */
  final def column(numbers: Column, isVector: Boolean, texts: Column): Column = {
    type Of[Numbers, Result] = (Numbers, Array[String]) => Result
    val typed = (isVector, size) match {
      case (true, None) => udf(this.asInstanceOf[Of[Vector, Double]])
      case (true, _) => udf(this.asInstanceOf[Of[Vector, Vector]])
      case (false, None) => udf(this.asInstanceOf[Of[Array[java.lang.Double], Double]])
      case (false, _) => udf(this.asInstanceOf[Of[Array[java.lang.Double], Vector]])
    }
    typed.withName(toString)(numbers, texts)
  }
}

private[lightgbm_spark] object BatchUdf {

  /** Converts the first argument of a call, with NaN for a null in an array. */
  def vectorOf(numbers: AnyRef): Vector = numbers match {
    case array: Array[java.lang.Double] =>
      Vectors.dense(array.map(value => if (value == null) Double.NaN else value.doubleValue))
    case vector => vector.asInstanceOf[Vector]
  }
}

/** Evaluates functions for one task. The task fills `numbers` and `texts` with a batch of rows. */
private[lightgbm_spark] trait BatchEvaluator {

  /** The most rows of a batch. */
  def capacity: Int

  /** For each column of `numbers`, its position in a row. Where a row has no such position, it is 0. */
  def positions: Array[Int]

  def numbers: Array[Array[Double]]
  def texts: Array[Array[String]]

  /** Refuses a row with this many numbers, if that is wrong. A row that is null has -1. */
  def requireWidth(width: Int): Unit

  /** Returns each function's values, row after row. */
  def evaluate(rows: Int): Seq[Array[Double]]

  /** Whether a GPU evaluated the last batch. */
  def usedGpu: Boolean
}
