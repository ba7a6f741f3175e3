package lightgbm_spark.data.categories

import java.lang.Double.{doubleToRawLongBits, longBitsToDouble}
import java.nio.ByteOrder
import java.util.Arrays.copyOf
import java.util.Comparator

import scala.collection.mutable.ArrayBuilder

import lightgbm_spark.data.block.{ByteCodec, Checksum}
import lightgbm_spark.util.{Utf8Words, loop, mix}

/**
 * Counts the values of one string feature by their bytes, so that a string is decoded and hashed
 * only when it is new. Its *entries* are numbered in the order in which they were first added.
 *
 * There may be a million, so each is a record in a page of longs, and takes one cache miss to read.
 * A record has the string's hash, its count, its entry with its length, and then its bytes.
 */
private[data] final class StringCounts {
  import StringCounts._

  private var pages = Array(new Array[Long](16))
  private var used = Array(0)
  private var page = 0
  private var pageWords = 0L
  // An address is the index of a page, followed by a position in it.
  private var addresses = new Array[Int](16)
  // This hash table uses open addressing. A slot holds an address plus 1, or 0 if it is empty.
  private var slots = new Array[Int](32)
  private var entries = 0
  private val fetched = new Array[Int](PrefetchedValues)

  def size: Int = entries

  /** Estimates how much of the heap these counts take. */
  def bytes: Long = 8 * pageWords + 24L * entries

  def count(entry: Int): Long = field(addresses(entry), Count)
  def hash(entry: Int): Double = hashAt(addresses(entry))
  def text(entry: Int): String = textOf(pageOf(addresses(entry)), addresses(entry) & InPage)

  /** Counts the value and returns its entry. */
  def add(value: String, times: Long): Int = {
    val address = addressOf(new Utf8Words().set(value), isAdded = true)
    countAt(address, times)
    (field(address, Size) >> 32).toInt
  }

  def add(piece: Piece): Unit = for (records <- piece.records.grouped(PrefetchedValues)) {
    def length(record: Int) = piece.words(record + Size).toInt
    prefetch(records.length)(at => slotHash(piece.words, records(at) + Text, length(records(at))))
    loop(records.length) { at =>
      val record = records(at)
      val slot = slotOf(piece.words, record + Text, length(record))
      val address =
        if (slots(slot) != 0) slots(slot) - 1
        else append(slot, piece.words, record + Text, length(record), piece.hash(record))
      countAt(address, piece.words(record + Count))
    }
  }

  /** Readies the first `count` values, which are at most `PrefetchedValues`, for `addressOf`. */
  def prefetch(values: Array[Utf8Words], count: Int): Unit =
    prefetch(count)(at => slotHash(values(at).words, 0, values(at).length))

  /** Returns the address of a value's record, or -1 if it has none and none `isAdded`. */
  def addressOf(value: Utf8Words, isAdded: Boolean): Int = {
    val slot = slotOf(value.words, 0, value.length)
    if (slots(slot) != 0 || !isAdded) slots(slot) - 1
    else {
      val text = value.text
      // Different bytes that are not valid UTF-8 may decode to the same string.
      val valid = if (text.indexOf(Replacement) < 0) value else new Utf8Words().set(text)
      val own = if (valid eq value) slot else slotOf(valid.words, 0, valid.length)
      if (slots(own) != 0) slots(own) - 1
      else append(own, valid.words, 0, valid.length, hashOf(text))
    }
  }

  def hashAt(address: Int): Double = longBitsToDouble(field(address, Hash))

  def countAt(address: Int, times: Long): Unit =
    pageOf(address)((address & InPage) + Count) += times

  /** Sorts entries by falling count, and then by their strings, which it seldom has to decode. */
  def byFrequency(all: Array[Int]): Array[Int] = {
    // Each entry has its count, and then its first eight bytes if they are ASCII, or else -1.
    val keys = new Array[Long](2 * entries)
    loop(entries) { entry =>
      val address = addresses(entry)
      val first = if (field(address, Size).toInt == 0) 0L else inOrder(field(address, Text))
      keys(2 * entry) = field(address, Count)
      keys(2 * entry + 1) = if ((first & 0x8080808080808080L) == 0) first else -1
    }
    val order: Comparator[Integer] = (one, other) => {
      val (a, b) = (2 * one.intValue, 2 * other.intValue)
      if (keys(a) != keys(b)) java.lang.Long.compare(keys(b), keys(a))
      else if (keys(a + 1) == keys(b + 1) || (keys(a + 1) | keys(b + 1)) < 0)
        text(one).compareTo(text(other))
      else java.lang.Long.compare(keys(a + 1), keys(b + 1))
    }
    // That order misses the cache at every step, unless a sort of plain longs comes close to it.
    // Each has 7 bits of the count, 32 of the text, and 24 of the entry, enough for MaxStrings.
    val rough = all.map { entry =>
      (0x7f - Math.min(keys(2 * entry), 0x7f)) << 56 | keys(2 * entry + 1) >>> 32 << 24 | entry
    }
    java.util.Arrays.sort(rough)
    val sorted = rough.map(own => Integer.valueOf(own.toInt & 0xffffff))
    java.util.Arrays.sort(sorted, order)
    sorted.map(_.intValue)
  }

  /** Serializes each page as a `Piece`, the form in which the counts are cached and shuffled. */
  def pack(feature: Int): Iterator[Array[Byte]] =
    Iterator.range(0, page + 1).map(at => piece(feature, copyOf(pages(at), used(at))))

  private def pageOf(address: Int): Array[Long] = pages(address >>> PageBits)
  private def field(address: Int, at: Int): Long = pageOf(address)((address & InPage) + at)

  /**
   * Loads the slots and the records of some values into the cache. In these short loops the misses
   * overlap, whereas a lookup waits for each of its two in turn.
   */
  private def prefetch(count: Int)(hashOf: Int => Int): Unit = {
    loop(count)(at => fetched(at) = hashOf(at) & slots.length - 1)
    loop(count)(at => fetched(at) = slots(fetched(at)))
    loop(count)(at => fetched(at) = field(Math.max(fetched(at) - 1, 0), Size).toInt)
  }

  private def slotOf(words: Array[Long], first: Int, length: Int): Int = {
    val count = Utf8Words.countOf(length)
    def isAt(address: Int) = field(address, Size).toInt == length && {
      var at = 0
      while (at < count && field(address, Text + at) == words(first + at)) at += 1
      at == count
    }
    var slot = slotHash(words, first, length) & slots.length - 1
    while (slots(slot) != 0 && !isAt(slots(slot) - 1)) slot = slot + 1 & slots.length - 1
    slot
  }

  private def append(slot: Int, words: Array[Long], first: Int, length: Int, hash: Double): Int = {
    val count = Utf8Words.countOf(length)
    if (used(page) + Text + count > pages(page).length) addPage(Text + count)
    val (own, at) = (pages(page), used(page))
    own(at + Hash) = doubleToRawLongBits(hash)
    own(at + Size) = entries.toLong << 32 | length
    System.arraycopy(words, first, own, at + Text, count)
    used(page) += Text + count
    val address = page << PageBits | at
    addresses(entries) = address
    slots(slot) = address + 1
    entries += 1
    if (entries == addresses.length) rehash()
    address
  }

  /** A record that is longer than a page gets one of its own, which it fills. */
  private def addPage(least: Int): Unit = {
    val length = (2L * pages(page).length min 1L << PageBits).toInt max least
    page += 1
    if (page == pages.length) {
      pages = copyOf(pages, 2 * page)
      used = copyOf(used, 2 * page)
    }
    pages(page) = new Array(length)
    pageWords += length
  }

  private def rehash(): Unit = {
    addresses = copyOf(addresses, 2 * entries)
    slots = new Array(4 * entries)
    loop(entries) { entry =>
      val address = addresses(entry)
      val length = field(address, Size).toInt
      slots(slotOf(pageOf(address), (address & InPage) + Text, length)) = address + 1
    }
  }
}

private[data] object StringCounts {
  final val PrefetchedValues = 128

  // The words of a record.
  private final val Hash = 0
  private final val Count = 1
  private final val Size = 2
  private final val Text = 3

  private final val PageBits = 15
  private final val InPage = (1 << PageBits) - 1
  private final val Replacement = 0xfffd

  /** The first number of a piece. It tells a piece from a block, which starts with 0 or 1. */
  private val Mark = -1

  /** Hashes to an integer that a double holds exactly. Checkpoints rely on it never changing. */
  def hashOf(value: String): Double = {
    var hash = value.length.toLong
    loop(value.length)(at => hash = Checksum.step(mix(hash), value.charAt(at).toLong))
    (mix(hash) >> 10).toDouble
  }

  def isPiece(bytes: Array[Byte]): Boolean = new ByteCodec.Reader(bytes).int() == Mark

  /** Returns the feature of a piece, which is an index among the string features only. */
  def featureOf(piece: Array[Byte]): Int = ByteCodec.littleEndian(piece).getInt(4)

  /** Divides a piece into at most `count` numbered pieces. A string always gets the same number. */
  def split(bytes: Array[Byte], count: Int): Seq[(Int, Array[Byte])] = {
    val whole = new Piece(bytes)
    val bounds = whole.records :+ whole.words.length
    def partOf(at: Int) = (whole.hash(bounds(at)).toLong.abs % count).toInt
    val used = new Array[Int](count)
    loop(bounds.length - 1)(at => used(partOf(at)) += bounds(at + 1) - bounds(at))
    val parts = used.map(new Array[Long](_))
    loop(bounds.length - 1) { at =>
      val (part, length) = (partOf(at), bounds(at + 1) - bounds(at))
      used(part) -= length
      System.arraycopy(whole.words, bounds(at), parts(part), used(part), length)
    }
    parts.indices.filter(parts(_).nonEmpty).map(at => at -> piece(featureOf(bytes), parts(at)))
  }

  private def piece(feature: Int, records: Array[Long]): Array[Byte] = ByteCodec.pack { out =>
    Seq(Mark, feature).foreach(out.int)
    out.longs(records)
  }

  /** Reads a page that `pack` wrote. A record is known by its position. */
  final class Piece(bytes: Array[Byte]) {
    private[StringCounts] val words: Array[Long] = {
      val in = new ByteCodec.Reader(bytes)
      in.long()
      in.longs()
    }

    def hash(record: Int): Double = longBitsToDouble(words(record + Hash))
    def text(record: Int): String = textOf(words, record)

    def records: Array[Int] = {
      val all = new ArrayBuilder.ofInt
      var at = 0
      while (at < words.length) {
        all += at
        at += Text + Utf8Words.countOf(words(at + Size).toInt)
      }
      all.result()
    }
  }

  private def slotHash(words: Array[Long], first: Int, length: Int): Int = {
    var hash = length.toLong
    loop(Utf8Words.countOf(length))(at => hash = mix(hash ^ words(first + at)))
    hash.toInt
  }

  private def textOf(words: Array[Long], record: Int): String =
    Utf8Words.decode(words, record + Text, words(record + Size).toInt)

  private def inOrder(word: Long): Long =
    if (ByteOrder.nativeOrder == ByteOrder.BIG_ENDIAN) word else java.lang.Long.reverseBytes(word)
}
