package lightgbm_spark.data.input

import lightgbm_spark.data.block.Checksum
import lightgbm_spark.util.Serialization

/** Totals over either the training rows or the validation rows. */
private[data] final case class RowStats(rows: Long, hasWeight: Boolean, longestQuery: Int) {
  def +(other: RowStats): RowStats =
    RowStats(rows + other.rows, hasWeight || other.hasWeight, longestQuery max other.longestQuery)
}

private[data] object RowStats {
  val Empty: RowStats = RowStats(0, hasWeight = false, 0)
}

/**
 * Describes the rows of one partition. Equal summaries mean equal rows in equal order.
 *
 * `width` and `initScores` count the features and initial scores of one row, or are 0 without rows.
 * `error` describes the first bad row. It is a value, since Spark would retry a task that threw.
 */
private[data] final case class PartitionSummary(
    training: RowStats,
    validation: RowStats,
    width: Int,
    initScores: Int,
    maxLabel: Double,
    storedCells: Long,
    checksum: Checksum,
    error: Option[String]) {

  def pack: Array[Byte] = Serialization.serialize(this).flatten
}

private[data] object PartitionSummary {
  def unpack(bytes: Array[Byte]): PartitionSummary = Serialization.deserialize(Array(bytes))
}
