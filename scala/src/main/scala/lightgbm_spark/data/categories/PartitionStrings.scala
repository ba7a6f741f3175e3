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
  private val texts = Array.fill(StringCounts.PrefetchedValues)(new Utf8Words)
  private val rowOfText = new Array[Int](texts.length)
  private var addresses = Array.emptyIntArray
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
    val ofIds = known(feature)

    // Each step has a loop of its own, in which the cache misses of many rows overlap.
    if (addresses.length < rows.length) addresses = new Array(rows.length)
    loop(rows.length) { at =>
      addresses(at) =
        if (ids == null || column.isNull(rows(at))) -1 else ofIds(ids.whole(rows(at)).toInt)
    }
    var waiting = 0
    loop(rows.length) { at =>
      if (column.isNull(rows(at))) into(to + at) = Double.NaN
      else if (addresses(at) < 0) {
        column.readText(rows(at), texts(waiting))
        rowOfText(waiting) = at
        waiting = (waiting + 1) % texts.length
        if (waiting == 0) lookUp(texts.length)
      }
    }
    lookUp(waiting)
    loop(rows.length) { at =>
      if (addresses(at) >= 0) {
        own.countAt(addresses(at), if (isCounted) 1 else 0)
        into(to + at) = own.hashAt(addresses(at))
      }
    }

    def lookUp(count: Int): Unit = {
      own.prefetch(texts, count)
      loop(count) { text =>
        val at = rowOfText(text)
        addresses(at) = own.addressOf(texts(text), isAdded)
        if (addresses(at) < 0) into(to + at) = StringCounts.hashOf(texts(text).text)
        else if (ids != null) ofIds(ids.whole(rows(at)).toInt) = addresses(at)
      }
    }
  }

  /** Adds up the pieces of other tasks. Their strings then occur once, if there is room for all. */
  def merged(others: Iterator[Array[Byte]]): Iterator[Array[Byte]] =
    others.flatMap { bytes =>
      counts(StringCounts.featureOf(bytes)).add(new StringCounts.Piece(bytes))
      piecesIfFull()
    } ++ pieces()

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
