package lightgbm_spark.model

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

  def ints(key: String, count: Int): Array[Int] = numbers(key, count)(_.map(_.toInt))

  /** Reads the 32-bit words of bitsets, which are written unsigned. */
  def bits(key: String, count: Int): Array[Int] =
    numbers(key, count)(_.map(Integer.parseUnsignedInt))

  def doubles(key: String, count: Int): Array[Double] =
    numbers(key, count)(_.map(_.replace("inf", "Infinity").replace("nan", "NaN").toDouble))

  private def numbers[A](key: String, count: Int)(read: Array[String] => A): A = {
    val all = if (count == 0) Array.empty[String] else text(key).split(' ')
    demand(all.length == count, s"$key of $title has ${all.length} values, not $count")
    def malformed = fail(s"$key of $title is not made of numbers in their range")
    // Java also reads other scripts' digits, `1f` and `0x1p3`, which LightGBM does not.
    if (!all.forall(word => NotFinite(word) || word.forall(OfNumbers.indexOf(_) >= 0))) malformed
    try read(all)
    catch { case _: NumberFormatException => malformed }
  }
}

private[lightgbm_spark] object Section {
  val EndOfTrees = "end of trees"

  private val OfNumbers = "0123456789.-+eE"
  private val NotFinite = Set("inf", "-inf", "nan", "-nan")

  def demand(condition: Boolean, otherwise: => String): Unit = if (!condition) fail(otherwise)

  def fail(reason: String): Nothing =
    throw new IllegalArgumentException(s"The LightGBM model cannot be read: $reason.")
}
