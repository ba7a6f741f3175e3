package lightgbm_spark.data.block

import java.nio.ByteBuffer

import lightgbm_spark.util.loop

/**
 * A column of [[Values]] that is not stored yet. `write` puts its numbers into a buffer from the
 * given position on, with `size` bytes for each.
 */
private[data] final class NarrowColumn(val size: Int, val offset: Int)(
    val write: (ByteBuffer, Int) => Unit)

/**
 * Finds the narrowest type for the first `rows` values of an array. The column that it returns is
 * valid until that array is changed, or until the next call.
 */
private[data] final class Narrower {
  private var wholes = Array.emptyIntArray

  def apply(values: Array[Double], rows: Int): NarrowColumn = {
    var row = 0
    while (row < rows && values(row).toInt == values(row)) row += 1
    if (row < rows) wide(values, rows)
    else {
      val ints = scratch(rows)
      loop(rows)(at => ints(at) = values(at).toInt)
      narrow(ints, rows).getOrElse(wide(values, rows))
    }
  }

  def apply(values: Array[Float], rows: Int): NarrowColumn = {
    def floats = new NarrowColumn(4, 0)(ByteCodec.seek(_, _).asFloatBuffer.put(values, 0, rows))
    var row = 0
    while (row < rows && values(row).toInt == values(row)) row += 1
    if (row < rows) floats
    else {
      val ints = scratch(rows)
      loop(rows)(at => ints(at) = values(at).toInt)
      narrow(ints, rows).getOrElse(floats)
    }
  }

  def apply(values: Array[Int], rows: Int): NarrowColumn =
    narrow(values, rows).getOrElse(wide(values.map(_.toDouble), rows))

  def signed(values: Array[Byte], rows: Int): NarrowColumn = {
    var least = 0
    loop(rows)(row => least = Math.min(least, values(row).toInt))
    val offset = least
    if (offset == 0) Narrower.unsigned(values, rows)
    else
      new NarrowColumn(1, offset)((to, start) => {
        val out = to.array
        loop(rows)(row => out(start + row) = (values(row) - offset).toByte)
      })
  }

  private def scratch(rows: Int): Array[Int] = {
    if (wholes.length < rows) wholes = new Array(rows)
    wholes
  }

  /** Returns None if the range of the values is too wide for two bytes. */
  private def narrow(values: Array[Int], rows: Int): Option[NarrowColumn] = {
    var least = 0
    var most = 0
    loop(rows) { row =>
      least = Math.min(least, values(row))
      most = Math.max(most, values(row))
    }
    val (offset, span) = (least, most.toLong - least)
    if (span >= 65536) None
    else if (span >= 256)
      Some(new NarrowColumn(2, offset)((to, start) =>
        loop(rows)(row => to.putChar(start + 2 * row, (values(row) - offset).toChar))))
    else
      Some(new NarrowColumn(1, offset)((to, start) => {
        val out = to.array
        loop(rows)(row => out(start + row) = (values(row) - offset).toByte)
      }))
  }

  private def wide(values: Array[Double], rows: Int): NarrowColumn = {
    var row = 0
    while (row < rows && (values(row).toFloat == values(row) || values(row).isNaN)) row += 1
    if (row < rows) new NarrowColumn(8, 0)(ByteCodec.seek(_, _).asDoubleBuffer.put(values, 0, rows))
    else
      new NarrowColumn(4, 0)((to, start) =>
        loop(rows)(at => to.putFloat(start + 4 * at, values(at).toFloat)))
  }
}

private[data] object Narrower {
  def unsigned(values: Array[Byte], rows: Int): NarrowColumn =
    new NarrowColumn(1, 0)(ByteCodec.seek(_, _).put(values, 0, rows))
}
