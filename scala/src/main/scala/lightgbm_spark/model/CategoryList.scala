package lightgbm_spark.model

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.{BigIntegerNode, TextNode}

/**
 * The values of one coded feature: strings, numbers or, from pandas, booleans. A value's index is
 * its code, and a value that is not listed counts as missing.
 */
private[lightgbm_spark] final case class CategoryList(
    values: Vector[JsonNode],
    collation: Collation = Collation.Binary) {
  lazy val texts: Vector[String] = values.map(_.asText)

  /** Whether a whole number can stand for each value, as 10 does for "10". */
  lazy val areIntegers: Boolean = texts.forall(_.matches("0|-?[1-9][0-9]{0,40}"))

  /** Whether all values are booleans, or numbers that a double can tell apart. */
  lazy val areNumbers: Boolean = values.forall { value =>
    value.isBoolean || value.isFloatingPointNumber || value.isNumber && isExact(value.asDouble)
  }

  def areExactIntegers: Boolean = areIntegers && texts.forall(text => isExact(text.toDouble))

  private lazy val byText = texts.zipWithIndex.toMap
  private lazy val byKey = texts.map(collation.key).zipWithIndex.toMap
  private lazy val byNumber = values.map(_.asDouble + 0.0).zipWithIndex.toMap

  /** Returns the code, or NaN. `isPadded` marks a CHAR column's value, with appended spaces. */
  def codeOf(value: String, isPadded: Boolean): Double =
    if (value == null) Double.NaN
    else {
      def byCollation(own: String) = byKey.get(collation.key(own))
      byText
        .get(value)
        .orElse(if (collation.isBinary) None else byCollation(value))
        .orElse(if (isPadded) byCollation(Collation.unpadded(value)) else None)
        .fold(Double.NaN)(_.toDouble)
    }

  def codeOf(value: Double): Double = byNumber.get(value + 0.0).fold(Double.NaN)(_.toDouble)

  private def isExact(number: Double) = number.abs < CategoryList.LargestExact
}

private[lightgbm_spark] object CategoryList {

  /** Above this number, a double no longer holds every integer. */
  val LargestExact: Double = math.pow(2, 53)

  def ofStrings(texts: Seq[String], collation: Collation): CategoryList =
    CategoryList(texts.map(new TextNode(_)).toVector, collation)

  def ofIntegers(texts: Seq[String]): CategoryList =
    CategoryList(texts.map(text => new BigIntegerNode(BigInt(text).bigInteger)).toVector)
}
