package lightgbm_spark.data.categories

import java.util.Arrays.fill

import lightgbm_spark.shim.SparkColumn
import lightgbm_spark.util.{Utf8Words, loop}

/**
 * Hashes and counts all string features of one task, and emits the counts before they fill the
 * heap.
 *
 * @param hasSynonyms for each feature, whether its collation can equate different strings
 */
private[data] final class PartitionStrings(hasSynonyms: IndexedSeq[Boolean]) {
  import PartitionStrings._

  val features: Int = hasSynonyms.size

  private val counts = Array.fill(features)(new StringCounts)
  private val text = new Utf8Words
  // These remember where the strings of a dictionary's ids are, for one column of one batch.
  private lazy val (knownIds, knownAddresses) = (new Array[Int](Known), new Array[Int](Known))

  /** Writes the hashes of these rows' strings to `into`, from `to` on, with NaN for a null. */
  def read(feature: Int, column: SparkColumn, rows: Array[Int], isCounted: Boolean)(
      into: Array[Double],
      to: Int): Unit = {
    val (own, ids, addresses) = (counts(feature), knownIds, knownAddresses)
    // A row that is not counted adds no category, but its string may be another spelling of one.
    val isAdded = isCounted || hasSynonyms(feature)
    val dictionary = column.dictionaryIds.orNull
    def lookUp(row: Int) = {
      column.readText(row, text)
      own.addressOf(text, isAdded)
    }
    def addressOf(row: Int) =
      if (dictionary == null) lookUp(row)
      else {
        val id = dictionary.whole(row).toInt
        val slot = id & Known - 1
        if (ids(slot) != id || addresses(slot) < 0) addresses(slot) = lookUp(row)
        ids(slot) = id
        addresses(slot)
      }
    if (dictionary != null) fill(ids, -1)
    loop(rows.length) { at =>
      if (column.isNull(rows(at))) into(to + at) = Double.NaN
      else {
        val address = addressOf(rows(at))
        if (isCounted) own.countAt(address, 1)
        into(to + at) = if (address < 0) StringCounts.hashOf(text.text) else own.hashAt(address)
      }
    }
  }

  def piecesIfFull(): Iterator[Array[Byte]] =
    if (counts.map(_.bytes).sum > MaxBytes) pieces() else Iterator.empty

  def pieces(): Iterator[Array[Byte]] =
    counts.indices.iterator.filter(counts(_).size > 0).flatMap { feature =>
      val full = counts(feature)
      counts(feature) = new StringCounts
      full.pack(feature)
    }
}

private object PartitionStrings {
  private final val Known = 1 << 12
  private val MaxBytes =
    Runtime.getRuntime.maxMemory / 32 / Runtime.getRuntime.availableProcessors min 64L << 20
}
