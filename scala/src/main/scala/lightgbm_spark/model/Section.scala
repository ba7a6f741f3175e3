package lightgbm_spark.model

import com.fasterxml.jackson.core.io.NumberInput
import lightgbm_spark.util.{loop, toInts}

/** The lines `key=value` of a model's header or of one tree. */
private[lightgbm_spark] final class Section(val lines: Array[String]) {
  import Section._

  private val lineOf = lines.map(line => line.takeWhile(_ != '=') -> line).toMap

  def title: String = lines.headOption.fold("the header")(_.take(40))
  def has(key: String): Boolean = lineOf.contains(key)
  def text(key: String): String =
    lineOf.getOrElse(key, fail(s"$title has no $key")).drop(key.length + 1)

  /** Returns a copy with new values for these keys. A key that has no line is ignored. */
  def updated(values: (String, Seq[Any])*): Section = {
    val changed = values.toMap
    new Section(lines.map { line =>
      val key = line.takeWhile(_ != '=')
      changed.get(key).fold(line)(_.mkString(s"$key=", " ", ""))
    })
  }

  def int(key: String): Int = ints(key, 1).head

  /** Returns the words of a key's value, or none if there is no such line. */
  def words(key: String): Vector[String] =
    if (has(key)) text(key).split(' ').filter(_.nonEmpty).toVector else Vector.empty

  def ints(key: String, count: Int): Array[Int] = toInts(numbers(key, count)(_.toInt.toDouble))

  /** Reads the 32-bit words of bitsets, which are written unsigned. */
  def bits(key: String, count: Int): Array[Int] =
    toInts(numbers(key, count)(Integer.parseUnsignedInt(_).toDouble))

  /** Jackson's fast parser is as exact as Java's, which needs big integers for 17 digits. */
  def doubles(key: String, count: Int): Array[Double] =
    numbers(key, count)(word => NotFinite.getOrElse(word, NumberInput.parseDouble(word, true)))

  /** Most numbers of a model are a few plain digits, so only the others are given to `parse`. */
  private def numbers(key: String, count: Int)(parse: String => Double): Array[Double] = {
    val line = if (count == 0) "" else s"${text(key)} "
    var found = 0
    loop(line.length)(at => if (line.charAt(at) == ' ') found += 1)
    demand(found == count, s"$key of $title has $found values, not $count")
    def malformed = fail(s"$key of $title is not made of numbers in their range")
    val all = new Array[Double](count)
    var from = 0
    loop(count) { at =>
      var until = from
      var digits = 0
      while (until < from + 9 && isDigit(line.charAt(until))) {
        digits = 10 * digits + line.charAt(until) - '0'
        until += 1
      }
      if (until > from && line.charAt(until) == ' ') all(at) = digits.toDouble
      else {
        until = line.indexOf(' ', until)
        val word = line.substring(from, until)
        if (!isDecimal(word) && !NotFinite.contains(word)) malformed
        try all(at) = parse(word)
        catch { case _: NumberFormatException => malformed }
      }
      from = until + 1
    }
    all
  }
}

private[lightgbm_spark] object Section {
  val EndOfTrees = "end of trees"

  private val NotFinite = Map(
    "inf" -> Double.PositiveInfinity,
    "-inf" -> Double.NegativeInfinity,
    "nan" -> Double.NaN,
    "-nan" -> Double.NaN)

  private def isDigit(letter: Char): Boolean = letter >= '0' && letter <= '9'

  /** Java also reads other scripts' digits, `1f` and `0x1p3`, which LightGBM does not. */
  private def isDecimal(word: String): Boolean = {
    var at = 0
    while (at < word.length && (isDigit(word(at)) || ".-+eE".indexOf(word(at).toInt) >= 0)) at += 1
    at == word.length
  }

  def demand(condition: Boolean, otherwise: => String): Unit = if (!condition) fail(otherwise)

  def fail(reason: String): Nothing =
    throw new IllegalArgumentException(s"The LightGBM model cannot be read: $reason.")
}
