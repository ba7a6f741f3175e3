package lightgbm_spark.util

import java.nio.{ByteBuffer, ByteOrder}
import java.nio.charset.StandardCharsets.UTF_8

/**
 * A reusable buffer for the UTF-8 bytes of one string. It holds them in longs, padded with zeros,
 * so that they are hashed and compared eight at a time.
 */
private[lightgbm_spark] final class Utf8Words {
  private var all = new Array[Long](4)
  private var bytes = 0

  def words: Array[Long] = all
  def length: Int = bytes

  /** Makes room for a string of this many bytes, and returns the array to which they must go. */
  def resize(length: Int): Array[Long] = {
    val count = Utf8Words.countOf(length)
    if (count > all.length) all = new Array(count)
    if (count > 0) all(count - 1) = 0
    bytes = length
    all
  }

  def set(text: String): Utf8Words = {
    val encoded = text.getBytes(UTF_8)
    val count = Utf8Words.countOf(encoded.length)
    val padded = ByteBuffer.wrap(java.util.Arrays.copyOf(encoded, 8 * count))
    padded.order(ByteOrder.nativeOrder).asLongBuffer.get(resize(encoded.length), 0, count)
    this
  }

  def text: String = Utf8Words.decode(all, 0, bytes)
}

private[lightgbm_spark] object Utf8Words {
  def countOf(length: Int): Int = (length + 7) >>> 3

  /** Decodes `length` bytes, which start at the word `first`. */
  def decode(words: Array[Long], first: Int, length: Int): String = {
    val bytes = ByteBuffer.allocate(8 * countOf(length)).order(ByteOrder.nativeOrder)
    loop(countOf(length))(at => bytes.putLong(8 * at, words(first + at)))
    new String(bytes.array, 0, length, UTF_8)
  }
}
