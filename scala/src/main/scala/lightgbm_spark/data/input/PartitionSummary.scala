package lightgbm_spark.data.input

import lightgbm_spark.data.block.Checksum
import lightgbm_spark.util.Serialization

/** Of training rows, or of validation rows. */
private[data] final case class RowStats(rows: Long, hasWeight: Boolean, longestQuery: Int) {
  def +(other: RowStats): RowStats =
    RowStats(rows + other.rows, hasWeight || other.hasWeight, longestQuery max other.longestQuery)
}

private[data] object RowStats {
  val Empty: RowStats = RowStats(0, hasWeight = false, 0)
}

/**
 * What one partition held. Equal summaries mean equal rows in equal order.
 *
 * @param width and `initScores` are the sizes in one row, and 0 without rows
 * @param error about the first bad row. As a value, it spares the stage Spark's retries.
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
