package lightgbm_spark.data.block

import java.util.Arrays.copyOf

import lightgbm_spark.util.loop

/**
 * Columns of `rows` numbers in one little-endian byte array. Each column has the narrowest type
 * that loses nothing but the sign of a zero: an unsigned byte or short, a float, or a double.
 *
 * @param starts the position of each column in `bytes`, followed by the end of the last
 * @param offsets what to add to each column's stored integers; 0 unless it has negative values
 */
private[lightgbm_spark] final class Values private (
    val rows: Int,
    val bytes: Array[Byte],
    val starts: Array[Int],
    val offsets: Array[Int]) {
  private val buffer = ByteCodec.littleEndian(bytes)

  def columns: Int = offsets.length
  def byteCount: Int = starts(columns) - starts(0)

  def apply(column: Int, row: Int): Double = {
    val start = starts(column)
    sizeOf(column) match {
      case 1 => ((bytes(start + row) & 0xff) + offsets(column)).toDouble
      case 2 => (buffer.getChar(start + 2 * row) + offsets(column)).toDouble
      case 4 => buffer.getFloat(start + 4 * row).toDouble
      case _ => buffer.getDouble(start + 8 * row)
    }
  }

  def read(column: Int, into: Array[Double]): Unit = read(column, 0, rows, into, 0)

  /** Copies `count` rows of a column, starting at row `first`, to `into` at position `to`. */
  def read(column: Int, first: Int, count: Int, into: Array[Double], to: Int): Unit = {
    val size = sizeOf(column)
    val start = starts(column) + size * first
    val offset = offsets(column)
    size match {
      case 1 => loop(count)(n => into(to + n) = ((bytes(start + n) & 0xff) + offset).toDouble)
      case 2 => loop(count)(n => into(to + n) = (buffer.getChar(start + 2 * n) + offset).toDouble)
      case 4 => loop(count)(n => into(to + n) = buffer.getFloat(start + 4 * n).toDouble)
      case _ => loop(count)(n => into(to + n) = buffer.getDouble(start + 8 * n))
    }
  }

  def hasBytes(column: Int): Boolean = starts(column + 1) - starts(column) == rows

  /** Maps a one-byte column through `table`, which has an entry for each value in -255 to 255. */
  def lookUp(column: Int, table: Array[Byte], into: Array[Byte]): Unit = {
    val start = starts(column)
    val first = offsets(column) + 255
    loop(rows)(row => into(row) = table(first + (bytes(start + row) & 0xff)))
  }

  def selectRows(taken: Array[Int]): Values = {
    val newStarts = new Array[Int](columns + 1)
    loop(columns)(at => newStarts(at + 1) = newStarts(at) + sizeOf(at) * taken.length)
    val out = ByteCodec.littleEndian(new Array[Byte](newStarts.last))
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

  def selectColumns(kept: Array[Int]): Values = {
    val newStarts = kept.scanLeft(0)(_ + sizeOf(_) * rows)
    val out = new Array[Byte](newStarts.last)
    loop(kept.length) { at =>
      System.arraycopy(bytes, starts(kept(at)), out, newStarts(at), sizeOf(kept(at)) * rows)
    }
    new Values(rows, out, newStarts, kept.map(offsets(_)))
  }

  /** Returns a copy in which each function of `changes` has edited the values of its column. */
  def changed(changes: Map[Int, Array[Double] => Unit]): Values = {
    val builder = new Values.Builder(rows, columns, new Array(byteCount))
    val own = new Array[Double](rows)
    loop(columns) { column =>
      changes.get(column).fold(builder.addCopy(this, column)) { change =>
        read(column, own)
        change(own)
        builder.add(own)
      }
    }
    builder.result
  }

  private[data] def write(out: ByteCodec.Writer, mayHalve: Boolean): Unit = {
    val halved = if (mayHalve) Nibbles.pack(bytes, starts(0), starts(columns)) else None
    out.flag(halved.nonEmpty)
    halved.fold(out.bytes(bytes, starts(0), starts(columns)))(own => out.bytes(own, 0, own.length))
    out.int(rows)
    out.ints(starts)
    out.ints(offsets)
  }

  private def sizeOf(column: Int): Int = (starts(column + 1) - starts(column)) / (rows max 1)
}

private[lightgbm_spark] object Values {

  /** Stores the first `rows` values as a single column. */
  def of(values: Array[Double], rows: Int): Values = {
    val builder = new Builder(rows, columns = 1)
    builder.add(values)
    builder.result
  }

  private[data] def read(in: ByteCodec.Reader): Values = {
    val (isHalved, range, rows, starts) = (in.flag(), in.bytes(), in.int(), in.ints())
    val bytes =
      if (isHalved) Nibbles.unpack(in.all, range.start, starts.last - starts(0)) else in.all
    val shift = (if (isHalved) 0 else range.start) - starts(0)
    loop(starts.length)(starts(_) += shift)
    new Values(rows, bytes, starts, in.ints())
  }

  /** Writes into `room` for as long as the columns fit, so the result may share that array. */
  final class Builder(rows: Int, columns: Int, room: Array[Byte] = Array.emptyByteArray) {
    private var buffer = ByteCodec.littleEndian(room)
    private val starts = new Array[Int](columns + 1)
    private val offsets = new Array[Int](columns)
    private val wholes = new Array[Int](rows)
    private var added = 0

    def result: Values = new Values(rows, buffer.array, starts, offsets)

    /** Appends the first `rows` values as the next column. */
    def add(values: Array[Double]): Unit =
      if (!(copyWholes(values) && addNarrow(wholes))) addWide(values)

    def add(values: Array[Int]): Unit = if (!addNarrow(values)) addWide(values.map(_.toDouble))

    /** Appends a column of bytes, which are read as unsigned. */
    def add(values: Array[Byte]): Unit = {
      val start = next(1, 0)
      System.arraycopy(values, 0, buffer.array, start, rows)
    }

    /** Appends a column of signed bytes. */
    def addSigned(values: Array[Byte]): Unit = {
      var seen = 0
      loop(rows)(row => seen |= values(row))
      if (seen >= 0) add(values)
      else {
        loop(rows)(row => wholes(row) = values(row).toInt)
        addNarrow(wholes)
      }
    }

    def add(values: Array[Float]): Unit = {
      var row = 0
      while (row < rows && values(row).toInt == values(row)) {
        wholes(row) = values(row).toInt
        row += 1
      }
      if (row < rows || !addNarrow(wholes)) {
        val start = next(4, 0)
        ByteCodec.seek(buffer, start).asFloatBuffer.put(values, 0, rows)
      }
    }

    private[Values] def addCopy(from: Values, column: Int): Unit = {
      val start = next(from.sizeOf(column), from.offsets(column))
      System.arraycopy(from.bytes, from.starts(column), buffer.array, start, starts(added) - start)
    }

    /** Copies the values to `wholes`. Returns false if one of them is not an Int. */
    private def copyWholes(values: Array[Double]): Boolean = {
      var row = 0
      while (row < rows && values(row).toInt == values(row)) {
        wholes(row) = values(row).toInt
        row += 1
      }
      row == rows
    }

    /** Appends a column of one or two bytes a value. Returns false if its range is too wide. */
    private def addNarrow(values: Array[Int]): Boolean = {
      var least = 0
      var most = 0
      loop(rows) { row =>
        least = Math.min(least, values(row))
        most = Math.max(most, values(row))
      }
      val offset = least
      val span = most.toLong - least
      if (span < 256) {
        val start = next(1, offset)
        val out = buffer.array
        loop(rows)(row => out(start + row) = (values(row) - offset).toByte)
      } else if (span < 65536) {
        val start = next(2, offset)
        loop(rows)(row => buffer.putChar(start + 2 * row, (values(row) - offset).toChar))
      }
      span < 65536
    }

    private def addWide(values: Array[Double]): Unit =
      if (fitFloats(values)) {
        val start = next(4, 0)
        loop(rows)(row => buffer.putFloat(start + 4 * row, values(row).toFloat))
      } else {
        val start = next(8, 0)
        loop(rows)(row => buffer.putDouble(start + 8 * row, values(row)))
      }

    private def fitFloats(values: Array[Double]): Boolean = {
      var row = 0
      while (row < rows && (values(row).toFloat == values(row) || values(row).isNaN)) row += 1
      row == rows
    }

    // Makes room for the next column and returns its start. The buffer grows to hold all later
    // columns at this `size`, so it grows four times at most.
    private def next(size: Int, offset: Int): Int = {
      val start = starts(added)
      if (start + size * rows > buffer.capacity)
        buffer =
          ByteCodec.littleEndian(copyOf(buffer.array, start + size * rows * (columns - added)))
      offsets(added) = offset
      added += 1
      starts(added) = start + size * rows
      start
    }
  }
}
