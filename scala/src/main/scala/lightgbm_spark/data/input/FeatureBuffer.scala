package lightgbm_spark.data.input

import lightgbm_spark.data.block.{ByteCodec, Cells, CellsBuilder, Values}
import lightgbm_spark.data.categories.PartitionStrings
import lightgbm_spark.model.Limits
import lightgbm_spark.shim.{Assembler, SparkBatch}
import lightgbm_spark.util.loop

/** Collects the features of a block, batch after batch. */
private[input] sealed trait FeatureBuffer {

  /** The number of features. It is 0 until a row has been added. */
  def width: Int

  /** Returns how many more rows of this batch the block takes. */
  def room(batch: SparkBatch): Int

  def add(batch: SparkBatch, rows: Array[Int]): Unit

  /**
   * Returns a function that writes the cells, and how many of them the input's vectors stored. The
   * buffer then starts afresh, so pack the cells before adding more.
   */
  def result(): (ByteCodec.Writer => Unit, Long)
}

private[input] object FeatureBuffer {

  /**
   * With its labels, a block stays just under 4 MiB. The JVM gives a large array whole regions of
   * the heap, whose sizes are powers of two, and Spark does not count what is left of the last.
   */
  private val MaxBytes = (4 << 20) - (1 << 16)
  private val MaxRows = 1 << 15

  /** Collects plain columns. `otherBytes` is what a row takes in a block beside its features. */
  final class OfColumns(
      fields: Array[Int],
      first: SparkBatch,
      strings: PartitionStrings,
      isValidation: Boolean,
      otherBytes: Int)
      extends FeatureBuffer {
    private val assembler = first.assembler
    private val kinds = fields.map(first.columns(_).kind)
    private var cellBytes = kinds.map(ColumnBuffer.cellBytes).sum
    private val buffers = kinds.map(ColumnBuffer(_, capacity))
    private var count = 0

    private def capacity = (MaxBytes - 8 * width) / (cellBytes + otherBytes) min MaxRows max 1

    override def width: Int = fields.length

    override def room(batch: SparkBatch): Int = {
      loop(width) { at =>
        val fitting = buffers(at).fitting(batch.columns(fields(at)))
        cellBytes += fitting.cellBytes - buffers(at).cellBytes
        buffers(at) = fitting
      }
      capacity - count max 0
    }

    override def add(batch: SparkBatch, rows: Array[Int]): Unit = {
      loop(width) { at =>
        val (column, string) = (batch.columns(fields(at)), fields(at) - InputFrame.FirstString)
        buffers(at) match {
          case hashes: ColumnBuffer.OfDoubles if string < strings.features =>
            strings.read(string, column, rows, isCounted = !isValidation)(hashes.cells, count)
          case numbers => numbers.add(column, rows, count)
        }
      }
      assembler.filterNot(_.keepsMissing).foreach(requireComplete(_, batch, rows))
      count += rows.length
    }

    override def result(): (ByteCodec.Writer => Unit, Long) = {
      val (rows, columns) = (count, buffers.map(_.narrowed(count)))
      val stored = assembler.fold(rows.toLong * width)(storedBy)
      count = 0
      if (Cells.areDense(stored, rows, width)) (Cells.write(columns, rows, _), stored)
      else {
        val values = new Values.Builder(rows, width, columns.map(_.size * rows).sum)
        columns.foreach(values.add)
        (Cells.write(new Cells.Dense(values.result).withoutZeros, _, mayHalve = false), stored)
      }
    }

    private def storedBy(assembler: Assembler): Long = {
      val nonZeros = new Array[Int](count)
      buffers.foreach(_.countNonZeros(nonZeros))
      var stored = 0L
      loop(count)(row =>
        stored += (if (assembler.isSparse(nonZeros(row))) nonZeros(row) else width))
      stored
    }

    private def requireComplete(assembler: Assembler, batch: SparkBatch, rows: Array[Int]): Unit =
      loop(width) { at =>
        val missing = buffers(at).firstNaN(count, count + rows.length) - count
        if (missing < rows.length)
          assembler.fail(fields.toList.map(batch.columns(_)).map { column =>
            if (column.isNull(rows(missing))) null else column.number(rows(missing))
          })
      }
  }

  /** Collects the vectors or the arrays of the column `name`. */
  final class OfVectors(name: String) extends FeatureBuffer {
    private var size = 0
    private lazy val cells = new CellsBuilder(size)

    override def width: Int = size

    // A batch of vectors has about half a MiB, so the last one may come whole.
    override def room(batch: SparkBatch): Int =
      if (size == 0) MaxRows else if (cells.storedCells >= (3 << 17)) 0 else MaxRows - cells.rows

    override def add(batch: SparkBatch, rows: Array[Int]): Unit = {
      val column = batch.columns(InputFrame.Features)
      BadRow.requirePresent(name, column, rows)
      loop(rows.length) { at =>
        val vector = column.vector(rows(at))
        if (size == 0) size = checked(vector.size)
        if (vector.size != size) throw BadRow.sizeMismatch(name, size, vector.size)
        cells.add(vector)
      }
    }

    override def result(): (ByteCodec.Writer => Unit, Long) = {
      val (stored, all) = (cells.storedCells.toLong, cells.result())
      (Cells.write(all, _, mayHalve = false), stored)
    }

    private def checked(size: Int): Int =
      if (size >= 1 && size <= Limits.MaxFeatures) size
      else
        throw new BadRow(
          s"""Column "$name" holds a vector of size $size; a fit takes 1 to """ +
            s"${Limits.MaxFeatures} features.")
  }
}
