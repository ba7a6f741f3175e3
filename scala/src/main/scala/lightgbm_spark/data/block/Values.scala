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
      case _ =>
        ByteCodec.seek(ByteCodec.littleEndian(bytes), start).asDoubleBuffer.get(into, to, count)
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
    val builder = new Values.Builder(rows, columns, byteCount)
    val own = new Array[Double](rows)
    loop(columns) { column =>
      changes.get(column).fold(builder.add(stored(column))) { change =>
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
    Values.writeShape(rows, starts, offsets, out)
  }

  private def stored(column: Int) = new NarrowColumn(sizeOf(column), offsets(column))(
    ByteCodec.seek(_, _).put(bytes, starts(column), sizeOf(column) * rows))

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

  /** Writes what `write` would for these columns, without a copy of them in between. */
  private[data] def write(columns: Array[NarrowColumn], rows: Int, out: ByteCodec.Writer): Unit = {
    val starts = columns.scanLeft(0)(_ + _.size * rows)
    out.flag(false)
    out.bytes(starts.last) { (buffer, start) =>
      loop(columns.length)(at => columns(at).write(buffer, start + starts(at)))
    }
    writeShape(rows, starts, columns.map(_.offset), out)
  }

  private def writeShape(
      rows: Int,
      starts: Array[Int],
      offsets: Array[Int],
      out: ByteCodec.Writer): Unit = {
    out.int(rows)
    out.ints(starts)
    out.ints(offsets)
  }

  /** Each `add` appends the first `rows` values as the next column. */
  final class Builder(rows: Int, columns: Int, expectedBytes: Int = 0) {
    private var buffer = ByteCodec.littleEndian(new Array(expectedBytes))
    private val starts = new Array[Int](columns + 1)
    private val offsets = new Array[Int](columns)
    private val narrowed = new Narrower
    private var added = 0

    def result: Values = new Values(rows, buffer.array, starts, offsets)

    def add(values: Array[Double]): Unit = add(narrowed(values, rows))
    def add(values: Array[Int]): Unit = add(narrowed(values, rows))
    def addUnsigned(values: Array[Byte]): Unit = add(Narrower.unsigned(values, rows))

    /* The buffer grows to hold all later columns at this one's size, so it grows four times at
     * most. */
    private[data] def add(column: NarrowColumn): Unit = {
      val (start, length) = (starts(added), column.size * rows)
      if (start + length > buffer.capacity)
        buffer = ByteCodec.littleEndian(copyOf(buffer.array, start + length * (columns - added)))
      column.write(buffer, start)
      offsets(added) = column.offset
      added += 1
      starts(added) = start + length
    }
  }
}
