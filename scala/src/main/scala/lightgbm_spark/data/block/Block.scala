package lightgbm_spark.data.block

import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.Vector

/**
 * Consecutive training rows, or consecutive validation rows. An array is empty when the fit has no
 * such column.
 *
 * @param start the index of the first row among all training rows, or all validation rows
 * @param initScores row after row
 * @param queries equal for the rows of one query, which are adjacent
 */
private[lightgbm_spark] final case class Block(
    isValidation: Boolean,
    start: Long,
    cells: Cells,
    labels: Array[Float],
    weights: Array[Float],
    initScores: Array[Double],
    queries: Array[Long]) {
  def rows: Int = cells.rows
  def end: Long = start + rows

  def initScoresOf(row: Int): Array[Double] = {
    val count = initScores.length / rows
    initScores.slice(row * count, (row + 1) * count)
  }

  /** These rows, in rising order, as a block with another start. */
  def take(taken: Array[Int], newStart: Long): Block =
    if (taken.length == rows) copy(start = newStart)
    else {
      def ifAny(length: Int) = if (length == 0) Array.empty[Int] else taken
      Block(
        isValidation,
        newStart,
        cells.take(taken),
        taken.map(labels(_)),
        ifAny(weights.length).map(weights(_)),
        ifAny(initScores.length).flatMap(initScoresOf(_)),
        ifAny(queries.length).map(queries(_))
      )
    }

  def pack: Array[Byte] = ByteCodec.pack { out =>
    out.flag(isValidation)
    out.long(start)
    Cells.write(cells, out)
    out.floats(labels)
    out.floats(weights)
    out.doubles(initScores)
    out.longs(queries)
  }

  /** With the scores of its rows added to any initial ones. */
  def plusScores(scoresOf: Vector => Array[Double]): Block = {
    val scores = Array.range(0, rows).flatMap(row => scoresOf(cells.row(row)))
    loop(initScores.length)(at => scores(at) += initScores(at))
    copy(initScores = scores)
  }
}

private[lightgbm_spark] object Block {
  def unpack(bytes: Array[Byte]): Block = {
    val in = new ByteCodec.Reader(bytes)
    Block(in.flag(), in.long(), Cells.read(in), in.floats(), in.floats(), in.doubles(), in.longs())
  }
}
