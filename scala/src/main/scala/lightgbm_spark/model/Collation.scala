package lightgbm_spark.model

import lightgbm_spark.shim.SparkInternals
import org.apache.commons.lang3.StringUtils

/** How a feature's strings compare, by Spark's name. Strings with equal keys are one category. */
private[lightgbm_spark] final case class Collation(name: String) {
  private def base = name.stripSuffix(Collation.Trims)

  def isBinary: Boolean = this == Collation.Binary
  def ignoresPadding: Boolean = name.endsWith(Collation.Trims)
  def ignoringPadding: Collation = Collation(base + Collation.Trims)

  /** Computes keys. Only language collations call Spark 4, so the others score on any Spark. */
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

  /** Lowercases as Spark does: letter by letter, keeping the Turkish I's dot, with one sigma. */
  private def lowerCase(value: String): String = {
    val letters =
      value.replace("\u0130", "i\u0307").codePoints.map(Character.toLowerCase(_)).toArray
    new String(letters, 0, letters.length).replace('\u03c2', '\u03c3')
  }
}
