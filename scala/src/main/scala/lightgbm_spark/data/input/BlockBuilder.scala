package lightgbm_spark.data.input

import scala.collection.mutable.ArrayBuilder

import lightgbm_spark.data.block.{Block, CellsBuilder}

/** Cuts a partition's training or validation rows into blocks, numbering the rows from 0. */
private[data] final class BlockBuilder(isValidation: Boolean, width: Int) {
  // A partition uses only one of these two, depending on whether it is read by row or by column.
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

  def stats: RowStats = RowStats(start + rows, hasWeight, longestQuery)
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
