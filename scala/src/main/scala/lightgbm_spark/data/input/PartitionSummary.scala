package lightgbm_spark.data.input

import java.nio.charset.StandardCharsets.UTF_8

import lightgbm_spark.data.block.{ByteCodec, Checksum}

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

  def pack: Array[Byte] = ByteCodec.pack { out =>
    val text = error.mkString.getBytes(UTF_8)
    out.bytes(text, 0, text.length)
    for (stats <- Seq(training, validation)) {
      out.long(stats.rows)
      out.flag(stats.hasWeight)
      out.int(stats.longestQuery)
    }
    Seq(width, initScores).foreach(out.int)
    out.doubles(Array(maxLabel))
    Seq(storedCells, checksum.hash, checksum.count).foreach(out.long)
  }
}

private[data] object PartitionSummary {
  def unpack(bytes: Array[Byte]): PartitionSummary = {
    val in = new ByteCodec.Reader(bytes)
    val text = in.bytes()
    PartitionSummary(
      training = RowStats(in.long(), in.flag(), in.int()),
      validation = RowStats(in.long(), in.flag(), in.int()),
      width = in.int(),
      initScores = in.int(),
      maxLabel = in.doubles().head,
      storedCells = in.long(),
      checksum = Checksum(in.long(), in.long()),
      error = Some(new String(bytes, text.start, text.size, UTF_8)).filter(_.nonEmpty)
    )
  }
}
