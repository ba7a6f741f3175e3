package lightgbm_spark.data.block

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.Vector

/**
 * Consecutive training rows or validation rows: the unit in which a fit caches and shuffles data.
 * An array is empty when the fit has no such column. `initScores` holds the scores row after row.
 * The rows of one query are adjacent, and have the same value in `queries`.
 *
 * @param start the index of the first row among all training rows, or all validation rows
 */
private[lightgbm_spark] final case class Block(
    isValidation: Boolean,
    start: Long,
    cells: Cells,
    labels: Array[Float],
    weights: Array[Float],
    initScores: Array[Double],
    queries: Array[Long],
    positions: Array[Int] = Array.emptyIntArray) {
  def rows: Int = cells.rows
  def end: Long = start + rows

  def initScoresOf(row: Int): Array[Double] = {
    val count = initScores.length / rows
    initScores.slice(row * count, (row + 1) * count)
  }

  /** Returns the rows `taken`, which must be in rising order, as a block at `newStart`. */
  def selectRows(taken: Array[Int], newStart: Long): Block =
    if (taken.length == rows) copy(start = newStart)
    else {
      def ifAny(length: Int) = if (length == 0) Array.empty[Int] else taken
      Block(
        isValidation,
        newStart,
        cells.selectRows(taken),
        taken.map(labels(_)),
        ifAny(weights.length).map(weights(_)),
        ifAny(initScores.length).flatMap(initScoresOf(_)),
        ifAny(queries.length).map(queries(_)),
        ifAny(positions.length).map(positions(_))
      )
    }

  /** The cells of a block that is unpacked from these bytes are read in place. */
  def pack: Array[Byte] = packed(mayHalve = false)

  /** Packs small numbers into [[Nibbles]], which takes a pass over the cells at both ends. */
  def packForShuffle: Array[Byte] = packed(mayHalve = true)

  private def packed(mayHalve: Boolean) =
    Block.pack(isValidation, start, labels, weights, initScores, queries, positions)(
      Cells.write(cells, _, mayHalve))

  /** Returns a copy in which `scoresOf` each row is added to that row's initial scores. */
  def plusScores(scoresOf: Vector => Array[Double]): Block = {
    val scores = Array.range(0, rows).flatMap(row => scoresOf(cells.row(row)))
    loop(initScores.length)(at => scores(at) += initScores(at))
    copy(initScores = scores)
  }
}

private[lightgbm_spark] object Block {

  /** Packs a block whose cells need not exist anywhere else. */
  private[data] def pack(
      isValidation: Boolean,
      start: Long,
      labels: Array[Float],
      weights: Array[Float],
      initScores: Array[Double],
      queries: Array[Long],
      positions: Array[Int])(writeCells: ByteCodec.Writer => Unit): Array[Byte] =
    ByteCodec.pack { out =>
      out.flag(isValidation)
      out.long(start)
      writeCells(out)
      out.floats(labels)
      out.floats(weights)
      out.doubles(initScores)
      out.longs(queries)
      out.ints(positions)
    }

  def unpack(bytes: Array[Byte]): Block = {
    val in = new ByteCodec.Reader(bytes)
    Block(
      in.flag(),
      in.long(),
      Cells.read(in),
      in.floats(),
      in.floats(),
      in.doubles(),
      in.longs(),
      in.ints())
  }
}
