package lightgbm_spark.model

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.{BigIntegerNode, TextNode}

/**
 * The values of one coded feature. A value's place is its code, and any other value is missing.
 *
 * @param values strings or numbers; a pandas user's may also be booleans
 */
private[lightgbm_spark] final case class CategoryList(
    values: Vector[JsonNode],
    collation: Collation = Collation.Binary) {
  lazy val texts: Vector[String] = values.map(_.asText)

  /** Whether a whole number can stand for each value, as 10 does for "10". */
  lazy val areIntegers: Boolean = texts.forall(_.matches("0|-?[1-9][0-9]{0,40}"))

  /** Whether they are booleans, or numbers that a double tells apart. */
  lazy val areNumbers: Boolean = values.forall { value =>
    value.isBoolean || value.isFloatingPointNumber || value.isNumber && isExact(value.asDouble)
  }

  def areExactIntegers: Boolean = areIntegers && texts.forall(text => isExact(text.toDouble))

  private lazy val byText = texts.zipWithIndex.toMap
  private lazy val byKey = texts.map(collation.key).zipWithIndex.toMap
  private lazy val byNumber = values.map(_.asDouble + 0.0).zipWithIndex.toMap

  /** @param isPadded whether the value comes from a CHAR column, which appends spaces */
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

  /** From here on, a double no longer holds every whole number. */
  val LargestExact: Double = math.pow(2, 53)

  def ofStrings(texts: Seq[String], collation: Collation): CategoryList =
    CategoryList(texts.map(new TextNode(_)).toVector, collation)

  def ofIntegers(texts: Seq[String]): CategoryList =
    CategoryList(texts.map(text => new BigIntegerNode(BigInt(text).bigInteger)).toVector)
}
