package lightgbm_spark.plan

import scala.util.Try

import lightgbm_spark.model.Collation
import lightgbm_spark.shim.SparkInternals
import org.apache.spark.ml.attribute.{Attribute, BinaryAttribute, NominalAttribute}
import org.apache.spark.sql.types._

/**
 * One feature of an input, as its schema describes it.
 *
 * @param dataType the type of its column, or None for a slot of a vector
 * @param nominal its metadata, if that marks its values as the codes of categories
 * @param isPadded whether it is a CHAR column, to whose values Spark appends spaces
 */
private[lightgbm_spark] final case class InputFeature(
    name: Option[String],
    dataType: Option[DataType],
    nominal: Option[NominalAttribute] = None,
    isPadded: Boolean = false,
    isOneHot: Boolean = false) {
  def isSlot: Boolean = dataType.isEmpty
  def isVoid: Boolean = dataType.contains(NullType)
  def isBoolean: Boolean = dataType.contains(BooleanType)
  def isString: Boolean = dataType.exists(_.isInstanceOf[StringType])
  def isDecimal: Boolean = dataType.exists(_.isInstanceOf[DecimalType])

  def isWhole: Boolean = dataType.exists {
    case decimal: DecimalType => decimal.scale == 0
    case other => Set[DataType](ByteType, ShortType, IntegerType, LongType)(other)
  }

  /** The values that its codes stand for, if the metadata lists them. */
  def values: Option[Vector[String]] = nominal.flatMap(_.values).map(_.toVector)
  def isOrdinal: Boolean = nominal.exists(_.isOrdinal.contains(true))

  /** Whether its codes stand for other numbers, so that either could be meant as a category. */
  def indexesNumbers: Boolean = values.exists { all =>
    val numbers = all.filter(_ != "__unknown").map(value => Try(value.toDouble).toOption)
    numbers.forall(_.nonEmpty) && numbers.flatten != numbers.indices.map(_.toDouble)
  }

  /** Returns how its strings compare. The spaces that CHAR appends are not part of a value. */
  def collation: Collation = {
    val own = dataType.flatMap(SparkInternals.collationName).fold(Collation.Binary)(Collation(_))
    if (isPadded) own.ignoringPadding else own
  }

  def title: String =
    name.fold("A slot of the vector")(own => s"""${if (isSlot) "Slot" else "Column"} "$own"""")

  def description: String =
    if (values.nonEmpty) "the codes of an indexer"
    else if (isString) "strings"
    else if (isBoolean) "booleans"
    else "numbers"
}

private[lightgbm_spark] object InputFeature {

  val Slot: InputFeature = InputFeature(None, None)

  def ofSlot(attribute: Attribute): InputFeature = InputFeature(
    attribute.name,
    None,
    nominalOf(attribute),
    isOneHot = attribute.isInstanceOf[BinaryAttribute])

  def ofColumn(name: String, field: StructField): InputFeature = {
    val nominal = field.dataType match {
      case _: NumericType => nominalOf(Attribute.fromStructField(field))
      case _ => None
    }
    InputFeature(Some(name), Some(field.dataType), nominal, SparkInternals.isChar(field))
  }

  // This matches on the class, because `isNominal` is also true for one-hot slots.
  private def nominalOf(attribute: Attribute) =
    Some(attribute).collect { case nominal: NominalAttribute => nominal }
}
