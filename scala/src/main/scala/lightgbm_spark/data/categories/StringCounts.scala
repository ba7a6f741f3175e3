package lightgbm_spark.data.categories

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays.copyOf

import lightgbm_spark.data.block.{ByteCodec, Checksum}
import lightgbm_spark.util.{loop, mix}

/** Counts the values of one string feature. It uses plain arrays, since there may be a million. */
private[data] final class StringCounts {
  private var texts = new Array[String](16)
  private var counts = new Array[Long](16)
  // This hash table uses open addressing. A slot holds its entry's number plus 1, or 0 if empty.
  private var slots = new Array[Int](32)
  private var entries = 0
  private var characters = 0L

  def size: Int = entries
  def text(entry: Int): String = texts(entry)
  def count(entry: Int): Long = counts(entry)

  /** Estimates how much of the heap these counts take. */
  def bytes: Long = 72L * entries + characters

  /** Counts the value and returns its entry. Entries are numbered in order of first addition. */
  def add(value: String, times: Long): Int = {
    if (entries == texts.length) grow()
    val slot = slotOf(value)
    if (slots(slot) == 0) {
      texts(entries) = value
      characters += value.length
      entries += 1
      slots(slot) = entries
    }
    counts(slots(slot) - 1) += times
    slots(slot) - 1
  }

  /** Serializes the counts as a `Piece`, the form in which they are cached and shuffled. */
  def pack(feature: Int): Array[Byte] = ByteCodec.pack { out =>
    val encoded = Array.tabulate(entries)(texts(_).getBytes(UTF_8))
    val joined = encoded.flatten
    Seq(StringCounts.Mark, feature).foreach(out.int)
    out.doubles(Array.tabulate(entries)(entry => StringCounts.hashOf(texts(entry))))
    out.longs(copyOf(counts, entries))
    out.ints(encoded.scanLeft(0)(_ + _.length))
    out.bytes(joined, 0, joined.length)
  }

  private def slotOf(value: String): Int = {
    var slot = mix(value.hashCode.toLong).toInt & slots.length - 1
    while (slots(slot) != 0 && texts(slots(slot) - 1) != value) slot = slot + 1 & slots.length - 1
    slot
  }

  private def grow(): Unit = {
    texts = copyOf(texts, 2 * entries)
    counts = copyOf(counts, 2 * entries)
    slots = new Array(4 * entries)
    loop(entries)(entry => slots(slotOf(texts(entry))) = entry + 1)
  }
}

private[data] object StringCounts {

  /** The first number of a piece. It tells a piece from a block, which starts with 0 or 1. */
  private val Mark = -1

  /** Hashes to an integer that a double holds exactly. Checkpoints rely on it never changing. */
  def hashOf(value: String): Double = {
    var hash = value.length.toLong
    loop(value.length)(at => hash = Checksum.step(mix(hash), value.charAt(at).toLong))
    (mix(hash) >> 10).toDouble
  }

  def isPiece(bytes: Array[Byte]): Boolean = new ByteCodec.Reader(bytes).int() == Mark

  /** Reads the counts that `pack` wrote. `feature` is an index among the string features only. */
  final class Piece(bytes: Array[Byte]) {
    private val in = new ByteCodec.Reader(bytes)
    in.int()
    val feature: Int = in.int()
    val hashes: Array[Double] = in.doubles()
    val counts: Array[Long] = in.longs()
    private val (starts, first) = (in.ints(), in.bytes().start)

    def text(entry: Int): String =
      new String(bytes, first + starts(entry), starts(entry + 1) - starts(entry), UTF_8)
  }

  /** Counts all string features of one task, and emits pieces before they fill the heap. */
  final class OfPartition(features: Int) {
    private val most = Runtime.getRuntime.maxMemory / 32 / Runtime.getRuntime.availableProcessors
    private val counts = Array.fill(features)(new StringCounts)

    def add(feature: Int, value: String, times: Long): Unit = counts(feature).add(value, times)

    def piecesIfFull(): Iterator[Array[Byte]] =
      if (counts.map(_.bytes).sum > (most min 64L << 20)) pieces() else Iterator.empty

    def pieces(): Iterator[Array[Byte]] =
      counts.indices.iterator.filter(counts(_).size > 0).map { feature =>
        val piece = counts(feature).pack(feature)
        counts(feature) = new StringCounts
        piece
      }
  }
}
