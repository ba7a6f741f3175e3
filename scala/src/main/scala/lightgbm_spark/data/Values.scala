package lightgbm_spark.data

import java.util.Arrays.copyOf

/**
 * Columns of `rows` doubles in one array, each as narrow as loses nothing but the sign of a zero:
 * unsigned integers of one or two bytes, floats, or doubles. All are little-endian.
 *
 * @param starts of each column in `bytes`, and then their end
 * @param offsets are added to the integers of a column, and are 0 unless it has negative ones
 */
private[lightgbm_spark] final class Values private (
    val rows: Int,
    val bytes: Array[Byte],
    val starts: Array[Int],
    private val offsets: Array[Int]) {
  private val buffer = Wire.littleEndian(bytes)

  def columns: Int = offsets.length

  def apply(column: Int, row: Int): Double = {
    val start = starts(column)
    sizeOf(column) match {
      case 1 => ((bytes(start + row) & 0xff) + offsets(column)).toDouble
      case 2 => (buffer.getChar(start + 2 * row) + offsets(column)).toDouble
      case 4 => buffer.getFloat(start + 4 * row).toDouble
      case _ => buffer.getDouble(start + 8 * row)
    }
  }

  def read(column: Int, into: Array[Double]): Unit = {
    val start = starts(column)
    val offset = offsets(column)
    sizeOf(column) match {
      case 1 => loop(rows)(row => into(row) = ((bytes(start + row) & 0xff) + offset).toDouble)
      case 2 => loop(rows)(row => into(row) = (buffer.getChar(start + 2 * row) + offset).toDouble)
      case 4 => loop(rows)(row => into(row) = buffer.getFloat(start + 4 * row).toDouble)
      case _ => loop(rows)(row => into(row) = buffer.getDouble(start + 8 * row))
    }
  }

  def take(taken: Array[Int]): Values = {
    val newStarts = Array.range(0, columns).scanLeft(0)(_ + sizeOf(_) * taken.length)
    val out = Wire.littleEndian(new Array[Byte](newStarts.last))
    loop(columns) { column =>
      val start = starts(column)
      sizeOf(column) match {
        case 1 => loop(taken.length)(at => out.put(bytes(start + taken(at))))
        case 2 => loop(taken.length)(at => out.putChar(buffer.getChar(start + 2 * taken(at))))
        case 4 => loop(taken.length)(at => out.putInt(buffer.getInt(start + 4 * taken(at))))
        case _ => loop(taken.length)(at => out.putLong(buffer.getLong(start + 8 * taken(at))))
      }
    }
    new Values(taken.length, out.array, newStarts, offsets)
  }

  def keep(kept: Array[Int]): Values = {
    val newStarts = kept.scanLeft(0)(_ + sizeOf(_) * rows)
    val out = new Array[Byte](newStarts.last)
    loop(kept.length) { at =>
      System.arraycopy(bytes, starts(kept(at)), out, newStarts(at), sizeOf(kept(at)) * rows)
    }
    new Values(rows, out, newStarts, kept.map(offsets(_)))
  }

  private[data] def write(out: Wire.Writer): Unit = {
    out.bytes(bytes, starts(0), starts(columns))
    out.int(rows)
    out.ints(starts)
    out.ints(offsets)
  }

  private def sizeOf(column: Int): Int = (starts(column + 1) - starts(column)) / (rows max 1)
}

private[lightgbm_spark] object Values {

  /** One column of the first `rows` values. */
  def of(values: Array[Double], rows: Int): Values = {
    val builder = new Builder(rows, columns = 1)
    builder.add(values)
    builder.result
  }

  private[data] def read(in: Wire.Reader): Values = {
    val (range, rows, starts) = (in.bytes(), in.int(), in.ints())
    val shift = range.start - starts(0)
    loop(starts.length)(starts(_) += shift)
    new Values(rows, in.all, starts, in.ints())
  }

  final class Builder(rows: Int, columns: Int) {
    private var buffer = Wire.littleEndian(Array.emptyByteArray)
    private val starts = new Array[Int](columns + 1)
    private val offsets = new Array[Int](columns)
    private var added = 0

    def result: Values = new Values(rows, buffer.array, starts, offsets)

    /** The first `rows` values as the next column. */
    def add(values: Array[Double]): Unit = {
      val start = starts(added)
      var least = 0
      var most = 0
      var wholes = 0
      while (wholes < rows && values(wholes).toInt == values(wholes)) {
        least = math.min(least, values(wholes).toInt)
        most = math.max(most, values(wholes).toInt)
        wholes += 1
      }
      val span = if (wholes == rows) most.toLong - least else Long.MaxValue
      val offset = least
      offsets(added) = offset
      if (span < 256) {
        val out = roomFor(1).array
        loop(rows)(row => out(start + row) = (values(row).toInt - offset).toByte)
      } else if (span < 65536) {
        val out = roomFor(2)
        loop(rows)(row => out.putChar(start + 2 * row, (values(row).toInt - offset).toChar))
      } else if (fitFloats(values)) {
        val out = roomFor(4)
        loop(rows)(row => out.putFloat(start + 4 * row, values(row).toFloat))
      } else {
        val out = roomFor(8)
        loop(rows)(row => out.putDouble(start + 8 * row, values(row)))
      }
      added += 1
    }

    private def fitFloats(values: Array[Double]): Boolean = {
      var row = 0
      while (row < rows && (values(row).toFloat == values(row) || values(row).isNaN)) row += 1
      row == rows
    }

    // It grows to hold all later columns at this size, and so four times at most.
    private def roomFor(size: Int) = {
      starts(added + 1) = starts(added) + size * rows
      if (starts(added + 1) > buffer.capacity) {
        val capacity = starts(added) + size * rows * (columns - added)
        buffer = Wire.littleEndian(copyOf(buffer.array, capacity))
      }
      buffer
    }
  }
}
