package lightgbm_spark.params

import java.util.Locale

/** The values that a Param accepts: a test, and the `words` for it that end the Param's doc. */
private[lightgbm_spark] final case class Allowed[-A](words: String, test: A => Boolean) {
  def after(doc: String): String = s"$doc $words".trim
}

private[lightgbm_spark] object Allowed {
  val any: Allowed[Any] = Allowed("", _ != null)

  def atLeast(least: Int): Allowed[Int] = Allowed(s"At least $least.", _ >= least)

  def between(least: Int, most: Int): Allowed[Int] =
    Allowed(s"From $least to $most.", value => value >= least && value <= most)

  def finite(words: String)(test: Double => Boolean): Allowed[Double] =
    Allowed(words, value => !value.isInfinite && test(value))

  val positive: Allowed[Double] = finite("Above 0.")(_ > 0)
  val nonNegative: Allowed[Double] = finite("At least 0.")(_ >= 0)
  val fraction: Allowed[Double] = finite("Above 0, at most 1.")(value => value > 0 && value <= 1)
  val probability: Allowed[Double] = finite("From 0 to 1.")(value => value >= 0 && value <= 1)

  def oneOf(names: String*): Allowed[String] = Allowed(
    s"One of ${names.mkString(", ")}.",
    value => value != null && names.contains(value.toLowerCase(Locale.ROOT)))

  def each[A](element: Allowed[A]): Allowed[Array[A]] =
    Allowed(
      s"Each value: ${element.words}",
      values => values != null && values.forall(element.test))
}
