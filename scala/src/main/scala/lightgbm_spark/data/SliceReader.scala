package lightgbm_spark.data

import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Reads the plain features of a batch by column.
 *
 * @param ordinals and `kinds` are those of the batch's columns that are features
 * @param strings the places of string features among those
 * @param assembler if the features are its vector
 */
private[data] final class SliceReader(
    ordinals: Array[Int],
    kinds: Array[Int],
    strings: Array[Int],
    assembler: Option[Assembler])
    extends Serializable {
  private val width = ordinals.length + strings.length

  /** Into parts of like size, each of which makes a slice of about 2 MiB at most. */
  def cut(batch: ColumnarBatch, rows: Array[Int]): Iterator[Array[Int]] = {
    val parts = (rows.length.toLong * rowBytes(batch) >> 21).toInt + 1
    rows.grouped((rows.length - 1) / parts + 1 max 1)
  }

  /** @param fields of a row of the batch */
  def read(batch: ColumnarBatch, rows: Array[Int], fields: Int => InputRow): Slice = {
    val builder = new SliceBuilder(rows.length, width, rows.length * rowBytes(batch), assembler)
    val (bytes, numbers) = (new Array[Byte](rows.length), new Array[Double](rows.length))
    val ofStrings = stringHashes(rows, fields)
    var passed = 0
    loop(width) { at =>
      if (passed < strings.length && strings(passed) == at) {
        builder.add(ofStrings(passed))
        passed += 1
      } else {
        val column = batch.column(ordinals(at - passed))
        if (Numbers.readBytes(column, kinds(at - passed), rows, bytes)) builder.add(bytes)
        else {
          Numbers.read(column, kinds(at - passed), rows, numbers)
          if (assembler.exists(!_.keepsMissing) && firstNaN(numbers) < rows.length)
            assembler.get.refuse(cellsOf(batch, rows(firstNaN(numbers))))
          builder.add(numbers)
        }
      }
    }
    builder.result
  }

  private def rowBytes(batch: ColumnarBatch): Int = {
    var sum = 8 * strings.length
    loop(kinds.length)(at => sum += Numbers.sizeOf(batch.column(ordinals(at)), kinds(at)))
    sum
  }

  private def stringHashes(rows: Array[Int], fields: Int => InputRow): Array[Array[Double]] = {
    val hashes = Array.fill(strings.length)(new Array[Double](rows.length))
    if (strings.nonEmpty) loop(rows.length) { row =>
      val own = fields(rows(row))
      loop(strings.length)(at => hashes(at)(row) = own.hashOfString(at))
    }
    hashes
  }

  private def firstNaN(values: Array[Double]): Int = {
    var at = 0
    while (at < values.length && !java.lang.Double.isNaN(values(at))) at += 1
    at
  }

  private def cellsOf(batch: ColumnarBatch, row: Int): Seq[Any] = Vector.tabulate(width) { at =>
    val (column, cell) = (batch.column(ordinals(at)), new Array[Double](1))
    Numbers.read(column, kinds(at), Array(row), cell)
    if (column.isNullAt(row)) null else cell(0)
  }
}
