package lightgbm_spark.data.input

import lightgbm_spark.shim.{NumberTypes, ScannedBatch}
import lightgbm_spark.util.loop

/** Reads the features of a batch by column. `strings` are the string features' positions. */
private[data] final class SliceReader(batch: ScannedBatch, strings: Array[Int]) {
  import batch.{assembler, columns, kinds}

  private val width = columns.length + strings.length
  private var rowBytes = 8 * strings.length
  loop(columns.length)(at => rowBytes += NumberTypes.sizeOf(columns(at), kinds(at)))

  /** Cuts the batch into slices of equal size, each of about 2 MiB at most. */
  def read(): Iterator[InputRow] = {
    val parts = (batch.rows.length.toLong * rowBytes >> 21).toInt + 1
    batch.rows.grouped((batch.rows.length - 1) / parts + 1 max 1).flatMap { rows =>
      val slice = sliceOf(rows)
      Iterator.tabulate(rows.length)(at => rowOf(rows(at), Some(new RowCells.OfSlice(slice, at))))
    }
  }

  private def rowOf(row: Int, features: Option[RowCells]) =
    new InputRow(batch.fields(row), Array.emptyDoubleArray, features)

  private def sliceOf(rows: Array[Int]): Slice = {
    val builder = new SliceBuilder(rows.length, width, rows.length * rowBytes, assembler)
    val (bytes, numbers) = (new Array[Byte](rows.length), new Array[Double](rows.length))
    val hashes = stringHashes(rows)
    var passed = 0
    loop(width) { at =>
      val column = at - passed
      if (passed < strings.length && strings(passed) == at) {
        builder.add(hashes(passed))
        passed += 1
      } else if (NumberTypes.readBytes(columns(column), kinds(column), rows, bytes))
        builder.add(bytes)
      else {
        NumberTypes.read(columns(column), kinds(column), rows, numbers)
        if (assembler.exists(!_.keepsMissing) && firstNaN(numbers) < rows.length)
          assembler.get.fail(cellsOf(rows(firstNaN(numbers))))
        builder.add(numbers)
      }
    }
    builder.result
  }

  private def stringHashes(rows: Array[Int]): Array[Array[Double]] = {
    val hashes = Array.fill(strings.length)(new Array[Double](rows.length))
    if (strings.nonEmpty) loop(rows.length) { row =>
      val own = rowOf(rows(row), None)
      loop(strings.length)(at => hashes(at)(row) = own.hashOfString(at))
    }
    hashes
  }

  private def firstNaN(values: Array[Double]): Int = {
    var at = 0
    while (at < values.length && !java.lang.Double.isNaN(values(at))) at += 1
    at
  }

  private def cellsOf(row: Int): Seq[Any] = Vector.tabulate(width) { at =>
    val cell = new Array[Double](1)
    NumberTypes.read(columns(at), kinds(at), Array(row), cell)
    if (columns(at).isNullAt(row)) null else cell(0)
  }
}
