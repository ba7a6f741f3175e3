package lightgbm_spark.data.categories

import java.util.Arrays.copyOf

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
  private val known = Array.fill(features)(new KnownIds(null))

  /** Writes the hashes of these rows' strings to `into`, from `to` on, with NaN for a null. */
  def read(feature: Int, column: SparkColumn, rows: Array[Int], isCounted: Boolean)(
      into: Array[Double],
      to: Int): Unit = {
    val own = counts(feature)
    // A row that is not counted adds no category, but its string may be another spelling of one.
    val isAdded = isCounted || hasSynonyms(feature)
    val (dictionary, ids) = column.dictionary.getOrElse((null, null))
    if (known(feature).dictionary ne dictionary) known(feature) = new KnownIds(dictionary)
    val addresses = known(feature)
    def lookUp(row: Int) = {
      column.readText(row, text)
      own.addressOf(text, isAdded)
    }
    def addressOf(row: Int) =
      if (ids == null) lookUp(row)
      else {
        val id = ids.whole(row).toInt
        if (addresses(id) < 0) addresses(id) = lookUp(row)
        addresses(id)
      }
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
      known(feature) = new KnownIds(null)
      full.pack(feature)
    }
}

private object PartitionStrings {

  /** Remembers the address of the record for each id of one dictionary, or -1. */
  private final class KnownIds(val dictionary: AnyRef) {
    private var plusOne = Array.emptyIntArray

    def apply(id: Int): Int = if (id < plusOne.length) plusOne(id) - 1 else -1

    def update(id: Int, address: Int): Unit = {
      if (id >= plusOne.length) plusOne = copyOf(plusOne, 2 * id + 1)
      plusOne(id) = address + 1
    }
  }

  private val MaxBytes =
    Runtime.getRuntime.maxMemory / 32 / Runtime.getRuntime.availableProcessors min 64L << 20
}
