package lightgbm_spark.data.categories

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays.copyOf

import lightgbm_spark.data.block.{ByteCodec, Checksum}
import lightgbm_spark.util.{loop, mix}

/** How often each value of one string feature occurs, in plain arrays: there may be a million. */
private[data] final class StringCounts {
  private var texts = new Array[String](16)
  private var counts = new Array[Long](16)
  // Open addressing. A slot has the number of its entry plus 1, or 0.
  private var slots = new Array[Int](32)
  private var entries = 0
  private var characters = 0L

  def size: Int = entries
  def text(entry: Int): String = texts(entry)
  def count(entry: Int): Long = counts(entry)

  /** Roughly, of the heap. */
  def bytes: Long = 72L * entries + characters

  /** Returns the value's entry. They are numbered in the order of their first addition. */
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

  /** As a piece, which is how counts are cached and shuffled. */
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

  /** The first number of a piece. That of a block is 0 or 1. */
  private val Mark = -1

  /** A whole number that a double holds exactly. Checkpoints are found by it, so it must not change. */
  def hashOf(value: String): Double = {
    var hash = value.length.toLong
    loop(value.length)(at => hash = Checksum.step(mix(hash), value.charAt(at).toLong))
    (mix(hash) >> 10).toDouble
  }

  def isPiece(bytes: Array[Byte]): Boolean = new ByteCodec.Reader(bytes).int() == Mark

  /** What `pack` wrote. `feature` counts only the string features. */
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

  /** The counts of all string features in one task, which are emptied before they fill its heap. */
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
