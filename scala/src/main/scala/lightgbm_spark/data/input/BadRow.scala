package lightgbm_spark.data.input

import lightgbm_spark.shim.SparkColumn
import lightgbm_spark.util.loop

/** Ends the reading of a partition at a row that no fit can take. */
private[input] final class BadRow(message: String) extends RuntimeException(message)

private[input] object BadRow {
  def sizeMismatch(column: String, first: Int, other: Int): BadRow =
    new BadRow(s"""Column "$column" holds vectors of size $first and of size $other.""")

  def ofValue(column: String, value: Double, rule: String): BadRow =
    new BadRow(s"""Column "$column" holds $value, but $rule.""")

  def requirePresent(name: String, column: SparkColumn, rows: Array[Int]): Unit =
    if (column.hasNull) loop(rows.length) { at =>
      if (column.isNull(rows(at))) throw new BadRow(s"""Column "$name" holds a null.""")
    }

  /** Returns the numbers in these rows of the column `name`, which must not be null there. */
  def numbers(name: String, column: SparkColumn, rows: Array[Int]): Array[Double] = {
    requirePresent(name, column, rows)
    val values = new Array[Double](rows.length)
    column.read(rows, values, 0)
    values
  }
}
