package lightgbm_spark.data.input

import lightgbm_spark.data.categories.StringCounts
import lightgbm_spark.shim.{ColumnarScan, NumberTypes, SparkRow}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.DataFrame

/**
 * A row of an [[InputFrame]], valid only until the next row is read. If the features were read by
 * column, `sliced` has all of them. Otherwise `numbers` has the plain numeric feature columns.
 */
private[data] final class InputRow(
    val fields: SparkRow,
    val numbers: Array[Double],
    val sliced: Option[RowCells]) {

  /** Returns the value of the `at`-th string feature, or None for a null. */
  def string(at: Int): Option[String] = {
    val field = InputFrame.FirstString + at
    if (fields.isNull(field)) None else Some(fields.text(field))
  }

  def hashOfString(at: Int): Double = string(at).fold(Double.NaN)(StringCounts.hashOf)
}

private[data] object InputRow {

  /** Reads the rows, by column if Spark's plan allows. `strings` locates the string features. */
  def of(frame: DataFrame, strings: Array[Int]): RDD[InputRow] = {
    val firstNumber = InputFrame.FirstString + strings.length
    val kinds = frame.schema.drop(firstNumber).map(own => NumberTypes.codeOf(own.dataType)).toArray
    def byRow = SparkRow.of(frame).mapPartitions { rows =>
      val numbers = new Array[Double](kinds.length)
      rows.map { row =>
        row.readNumbers(firstNumber, kinds, numbers)
        new InputRow(row, numbers, None)
      }
    }
    ColumnarScan
      .read(frame, InputFrame.Features, firstNumber)(new SliceReader(_, strings).read())
      .getOrElse(byRow)
  }
}
