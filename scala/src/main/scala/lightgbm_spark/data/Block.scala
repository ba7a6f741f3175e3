package lightgbm_spark.data

import scala.collection.mutable.ArrayBuilder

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

  def pack: Array[Byte] = Wire.pack { out =>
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
    val in = new Wire.Reader(bytes)
    Block(in.flag(), in.long(), Cells.read(in), in.floats(), in.floats(), in.doubles(), in.longs())
  }
}

/** Cuts one partition's rows of one kind into blocks, whose starts count from the partition's. */
private[data] final class BlockBuilder(isValidation: Boolean, width: Int) {
  // A partition's rows all go to one of these.
  private val vectors = new CellsBuilder(width)
  private val slices = new SliceJoiner
  private var labels = new ArrayBuilder.ofFloat
  private var weights = new ArrayBuilder.ofFloat
  private var initScores = new ArrayBuilder.ofDouble
  private var queries = new ArrayBuilder.ofLong
  private var start = 0L
  private var hasWeight = false
  private var query = 0L
  private var ofQuery, longestQuery = 0

  private def rows = vectors.rows + slices.rows

  def tally: Tally = Tally(start + rows, hasWeight, longestQuery)
  def isEmpty: Boolean = rows == 0

  def isFull: Boolean =
    vectors.storedCells >= (1 << 19) || slices.bytes >= (1 << 20) || rows >= (1 << 15)

  def add(features: RowCells, label: Float): Unit = {
    features match {
      case row: RowCells.OfVector => vectors.add(row.vector)
      case row: RowCells.OfSlice => slices.add(row)
    }
    labels += label
  }

  def addInitScore(score: Double): Unit = initScores += score

  def addWeight(weight: Float): Unit = {
    weights += weight
    hasWeight |= weight > 0
  }

  def addQuery(id: Long): Unit = {
    queries += id
    ofQuery = if (id == query) ofQuery + 1 else 1
    longestQuery = longestQuery max ofQuery
    query = id
  }

  def result(): Block = {
    val block = Block(
      isValidation,
      start,
      if (slices.rows > 0) slices.result() else vectors.result(),
      labels.result(),
      weights.result(),
      initScores.result(),
      queries.result())
    start = block.end
    labels = new ArrayBuilder.ofFloat
    weights = new ArrayBuilder.ofFloat
    initScores = new ArrayBuilder.ofDouble
    queries = new ArrayBuilder.ofLong
    block
  }
}
