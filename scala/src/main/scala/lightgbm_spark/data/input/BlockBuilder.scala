package lightgbm_spark.data.input

import java.util.Arrays.copyOfRange

import scala.collection.mutable.{ArrayBuffer, ArrayBuilder}

import lightgbm_spark.config.LabelRule
import lightgbm_spark.data.block.Block
import lightgbm_spark.plan.InputColumns
import lightgbm_spark.shim.{SparkBatch, SparkColumn}
import lightgbm_spark.util.loop

/**
 * Checks a partition's training or validation rows and cuts them into packed blocks, numbering the
 * rows from 0.
 */
private[input] final class BlockBuilder(
    isValidation: Boolean,
    features: FeatureBuffer,
    columns: InputColumns,
    labelRule: LabelRule,
    labelNames: LabelNames) {
  private val labels, weights = ArrayBuffer.empty[Array[Float]]
  private val initScores = ArrayBuffer.empty[Array[Double]]
  private val positions = ArrayBuffer.empty[Array[Int]]
  private var queries = new ArrayBuilder.ofLong
  private var start, end, storedCells, query = 0L
  private var scoresOfRow, ofQuery, longestQuery = 0
  private var maxLabel = 0.0
  private var hasWeight = false

  def stats: RowStats =
    RowStats(end, features.width, scoresOfRow, storedCells, maxLabel, hasWeight, longestQuery)

  /** Adds these rows as the result is read. It has the blocks that became full meanwhile. */
  def add(batch: SparkBatch, rows: Array[Int]): Iterator[Array[Byte]] =
    if (rows.isEmpty) Iterator.empty
    else
      features.room(batch) match {
        case room if room >= rows.length =>
          append(batch, rows)
          Iterator.empty
        case room =>
          if (room > 0) append(batch, copyOfRange(rows, 0, room))
          rest() ++ add(batch, copyOfRange(rows, room, rows.length))
      }

  /** Returns the rows that no block has yet, if there are any. */
  def rest(): Iterator[Array[Byte]] =
    if (end == start) Iterator.empty
    else {
      val (writeCells, stored) = features.result()
      val block = Block.pack(
        isValidation,
        start,
        Array.concat(labels.toList: _*),
        Array.concat(weights.toList: _*),
        Array.concat(initScores.toList: _*),
        queries.result(),
        Array.concat(positions.toList: _*)
      )(writeCells)
      Seq(labels, weights, initScores, positions).foreach(_.clear())
      queries = new ArrayBuilder.ofLong
      storedCells += stored
      start = end
      Iterator(block)
    }

  private def append(batch: SparkBatch, rows: Array[Int]): Unit = {
    features.add(batch, rows)
    val label = batch.columns(InputFrame.Label)
    addLabels(
      if (columns.hasStringLabels) labelNames.read(label, rows, isValidation)
      else BadRow.numbers(columns.label, label, rows))
    for (name <- columns.weight)
      addWeights(name, BadRow.numbers(name, batch.columns(InputFrame.Weight), rows))
    for (name <- columns.scores) addScores(name, batch.columns(InputFrame.InitScore), rows)
    for (name <- columns.query) addQueries(name, batch.columns(InputFrame.Query), rows)
    for (name <- columns.position if !isValidation)
      positions += BadRow.numbers(name, batch.columns(InputFrame.Position), rows).map { own =>
        if (own.isValidInt) own.toInt
        else throw BadRow.ofValue(name, own, "a position must be a whole number of 32 bits")
      }
    end += rows.length
  }

  private def addLabels(values: Array[Double]): Unit = {
    loop(values.length) { row =>
      if (!labelRule.allows(values(row)))
        throw BadRow.ofValue(columns.label, values(row), s"a label must be ${labelRule.expected}")
      if (values(row) > maxLabel) maxLabel = values(row)
    }
    labels += floats(values)
  }

  private def addWeights(name: String, values: Array[Double]): Unit = {
    loop(values.length) { row =>
      if (!(values(row) >= 0 && values(row) <= 1e38))
        throw BadRow.ofValue(name, values(row), "a weight must be from 0 to 1e38")
      hasWeight |= values(row).toFloat > 0
    }
    weights += floats(values)
  }

  private def addScores(name: String, column: SparkColumn, rows: Array[Int]): Unit = {
    def add(scores: Array[Double], ofRow: Int): Unit = {
      if (ofRow == 0) throw new BadRow(s"""Column "$name" holds an empty vector.""")
      if (scoresOfRow == 0) scoresOfRow = ofRow
      if (ofRow != scoresOfRow) throw BadRow.sizeMismatch(name, scoresOfRow, ofRow)
      loop(scores.length) { at =>
        if (!java.lang.Double.isFinite(scores(at)))
          throw BadRow.ofValue(name, scores(at), "a score must be finite")
      }
      initScores += scores
    }
    if (column.hasNumbers) add(BadRow.numbers(name, column, rows), 1)
    else {
      BadRow.requirePresent(name, column, rows)
      for (row <- rows; scores = column.vector(row)) add(scores.toArray, scores.size)
    }
  }

  private def addQueries(name: String, column: SparkColumn, rows: Array[Int]): Unit = {
    BadRow.requirePresent(name, column, rows)
    loop(rows.length) { at =>
      val id = column.whole(rows(at))
      queries += id
      ofQuery = if (id == query) ofQuery + 1 else 1
      longestQuery = longestQuery max ofQuery
      query = id
    }
  }

  private def floats(values: Array[Double]): Array[Float] = {
    val narrow = new Array[Float](values.length)
    loop(values.length)(row => narrow(row) = values(row).toFloat)
    narrow
  }
}
