package lightgbm_spark.model

import lightgbm_spark.shim.SparkInternals
import org.apache.commons.lang3.StringUtils

/**
 * The way in which a feature's strings compare, under Spark's name for it. Strings with one key are
 * one category.
 */
private[lightgbm_spark] final case class Collation(name: String) {
  private def base = name.stripSuffix(Collation.Trims)

  def isBinary: Boolean = this == Collation.Binary
  def ignoresPadding: Boolean = name.endsWith(Collation.Trims)
  def ignoringPadding: Collation = Collation(base + Collation.Trims)

  /** Only the collations of a language need Spark 4, so that the others score on any Spark. */
  @transient private lazy val keyOfBase: String => String = base match {
    case Collation.Binary.name => identity
    case "UTF8_LCASE" => Collation.lowerCase
    case other => SparkInternals.collationKey(other)
  }

  def key(value: String): String = keyOfBase(
    if (ignoresPadding) Collation.unpadded(value) else value)
}

private[lightgbm_spark] object Collation {
  val Binary: Collation = Collation("UTF8_BINARY")
  private val Trims = "_RTRIM"

  def unpadded(value: String): String = StringUtils.stripEnd(value, " ")

  /** As Spark does it: letter by letter, with a dot kept on the Turkish I, and with one sigma. */
  private def lowerCase(value: String): String = {
    val letters =
      value.replace("\u0130", "i\u0307").codePoints.map(Character.toLowerCase(_)).toArray
    new String(letters, 0, letters.length).replace('\u03c2', '\u03c3')
  }
}
