package lightgbm_spark.config

import scala.util.Try

/**
 * Checks a parameter's value and normalises its spelling. LightGBM reads some malformed lists as
 * zeros, and white space inside a value would start another parameter.
 */
private[lightgbm_spark] object ValueForm {
  private val Decimal = """[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"""
  private val Groups = """\[\d+(,\d+)*\](,\[\d+(,\d+)*\])*"""

  /** Returns the normalised value, or on the left a description of what was expected. */
  def normalise(form: String, text: String): Either[String, String] = form match {
    case "int" => int(text).toRight("a whole number")
    case "double" => double(text).toRight("a finite number")
    case "bool" => bool(text).toRight("true or false")
    case "word" => word(text).toRight("one word")
    case "ints" => list(text, int).toRight("whole numbers with commas between them")
    case "doubles" => list(text, double).toRight("numbers with commas between them")
    case "words" => list(text, word).toRight("words with commas between them")
    case "groups" =>
      val bare = if (text.startsWith("[[")) text.drop(1).dropRight(1) else text
      Either.cond(bare.matches(Groups), bare, "lists of feature positions, like [0,1],[2,3]")
  }

  /** Writes lists of doubles without decimal points, since LightGBM parses them by the locale. */
  def forLightGBM(key: String, value: String): String =
    if (!Parameters.named(key).exists(_.form == "doubles")) value
    else
      value
        .split(',')
        .map(new java.math.BigDecimal(_))
        .map(number => s"${number.unscaledValue}e${-number.scale}")
        .mkString(",")

  private def int(text: String) = Try(text.toInt.toString).toOption

  private def double(text: String) =
    Some(text).filter(_.matches(Decimal)).map(_.toDouble).filterNot(_.isInfinite).map(_.toString)

  private def bool(text: String) =
    Map("true" -> "true", "+" -> "true", "false" -> "false", "-" -> "false").get(text)

  private def word(text: String) = Some(text).filter(_.matches("\\w+"))

  private def list(text: String, element: String => Option[String]) = {
    val elements = text.stripPrefix("[").stripSuffix("]").split(",", -1).map(_.trim).map(element)
    if (elements.contains(None)) None else Some(elements.flatten.mkString(","))
  }
}
