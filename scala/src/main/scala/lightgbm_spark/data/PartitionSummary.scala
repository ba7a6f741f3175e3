package lightgbm_spark.data

import java.nio.charset.StandardCharsets.UTF_8

/** Of training rows, or of validation rows. */
private[data] final case class Tally(rows: Long, hasWeight: Boolean, longestQuery: Int) {
  def +(other: Tally): Tally =
    Tally(rows + other.rows, hasWeight || other.hasWeight, longestQuery max other.longestQuery)
}

private[data] object Tally {
  val Empty: Tally = Tally(0, hasWeight = false, 0)
}

/**
 * What one partition held. Equal summaries mean equal rows in equal order.
 *
 * @param width and `initScores` are the sizes in one row, and 0 without rows
 * @param error about the first bad row. As a value, it spares the stage Spark's retries.
 */
private[data] final case class PartitionSummary(
    training: Tally,
    validation: Tally,
    width: Int,
    initScores: Int,
    largestLabel: Double,
    storedCells: Long,
    checksum: Checksum,
    error: Option[String]) {

  def pack: Array[Byte] = Wire.pack { out =>
    val text = error.mkString.getBytes(UTF_8)
    out.bytes(text, 0, text.length)
    for (tally <- Seq(training, validation)) {
      out.long(tally.rows)
      out.flag(tally.hasWeight)
      out.int(tally.longestQuery)
    }
    Seq(width, initScores).foreach(out.int)
    out.doubles(Array(largestLabel))
    Seq(storedCells, checksum.hash, checksum.count).foreach(out.long)
  }
}

private[data] object PartitionSummary {
  def unpack(bytes: Array[Byte]): PartitionSummary = {
    val in = new Wire.Reader(bytes)
    val text = in.bytes()
    PartitionSummary(
      training = Tally(in.long(), in.flag(), in.int()),
      validation = Tally(in.long(), in.flag(), in.int()),
      width = in.int(),
      initScores = in.int(),
      largestLabel = in.doubles().head,
      storedCells = in.long(),
      checksum = Checksum(in.long(), in.long()),
      error = Some(new String(bytes, text.start, text.size, UTF_8)).filter(_.nonEmpty)
    )
  }
}
