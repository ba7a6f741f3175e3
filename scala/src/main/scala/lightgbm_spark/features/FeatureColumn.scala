package lightgbm_spark.features

import java.time.{LocalDateTime, ZoneOffset}

import lightgbm_spark.util.{listed, refuse}
import org.apache.spark.ml.attribute.AttributeGroup
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.{Column, Dataset}
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types._

/**
 * A column among `featuresCols`, or a field within one, that is not a struct. It holds one feature,
 * unless it holds arrays or vectors, which have a feature for each of their `length` elements.
 */
private[lightgbm_spark] final case class FeatureColumn(name: String, length: Option[Int]) {

  def inputs(table: ColumnResolver): Seq[InputFeature] = {
    val field = table(name)
    length.fold(Seq(InputFeature.ofColumn(name, field))) { count =>
      val slots = if (field.dataType == VectorType) InputFeature.ofSlots(field) else Nil
      val element = FeatureColumn.elementType(field.dataType)
      Seq.tabulate(count) { at =>
        InputFeature(
          Some(s"$name[$at]"),
          element,
          slots.lift(at).flatMap(_.nominal),
          slotName = slots.lift(at).flatMap(_.name))
      }
    }
  }

  /** Returns each feature's values. Dates are days since 1970, and timestamps are seconds. */
  def values(table: ColumnResolver): Seq[Column] = {
    val dataType = table(name).dataType
    length.fold(Seq(FeatureColumn.asFeature(table.column(name), dataType))) { count =>
      val elements = FeatureColumn.elements(name, table)
      val message = concat(
        lit(s"""Column "$name" must have $count elements in every row, but one has """),
        size(elements).cast(StringType),
        lit("."))
      val checked =
        when(elements.isNotNull && size(elements) =!= count, raise_error(message))
          .otherwise(elements)
      val element = FeatureColumn.elementType(dataType).get
      Seq.tabulate(count)(at => FeatureColumn.asFeature(checked.getItem(at), element))
    }
  }
}

private[lightgbm_spark] object FeatureColumn {

  /** Opens the structs among these columns. `lengthOf` gives the length of arrays and vectors. */
  def all(
      names: Seq[String],
      table: ColumnResolver,
      lengthOf: String => Int): Seq[FeatureColumn] = {
    val absent = names.filter(table.find(_).isEmpty).map("\"" + _ + "\"")
    if (absent.nonEmpty)
      refuse(
        s"featuresCols has ${absent.mkString(", ")}, but the input has no such column. It has " +
          s"${listed(table.schema.fieldNames.toSeq)}.")
    names.flatMap { name =>
      table(name).dataType match {
        case _: StructType => all(table.fieldsOf(name), table, lengthOf)
        case one if isFeature(one) => Seq(FeatureColumn(name, None))
        case many if elementType(many).exists(isFeature) =>
          Seq(FeatureColumn(name, Some(lengthOf(name))))
        case other =>
          refuse(
            s"""featuresCols has "$name", which holds ${other.simpleString}. A feature must """ +
              "be a " +
              "number, a boolean, a string, a date or a timestamp. Convert it, or leave it out.")
      }
    }
  }

  /** Returns the length that the metadata gives, or else that of the first value that is not null. */
  def lengthIn(dataset: Dataset[_], name: String): Int = {
    val table = new ColumnResolver(dataset.schema)
    val declared = Some(table(name))
      .filter(_.dataType == VectorType)
      .flatMap(AttributeGroup.fromStructField(_).numAttributes)
    def first =
      dataset.where(table.column(name).isNotNull).select(size(elements(name, table))).take(1)
    declared.orElse(first.headOption.map(_.getInt(0))).filter(_ > 0).getOrElse {
      refuse(s"""Column "$name" has no element in its first row that is not null. Leave it out.""")
    }
  }

  def elementType(dataType: DataType): Option[DataType] = dataType match {
    case ArrayType(element, _) => Some(element)
    case VectorType => Some(DoubleType)
    case _ => None
  }

  private def isFeature(dataType: DataType) = dataType match {
    case _: NumericType | _: StringType | BooleanType | NullType => true
    case _ => Seq(DateType, TimestampType, TimestampNTZType).contains(dataType)
  }

  private lazy val toArray = udf((vector: Vector) => Option(vector).map(_.toArray))

  // A cast would read the clock time in the session's time zone.
  private lazy val secondsOnClock = udf((time: LocalDateTime) =>
    Option(time).map(own =>
      (own.toEpochSecond(ZoneOffset.UTC) * 1000000 + own.getNano / 1000) / 1e6))

  private def elements(name: String, table: ColumnResolver) =
    if (table(name).dataType == VectorType) toArray(table.column(name)) else table.column(name)

  private def asFeature(value: Column, dataType: DataType): Column = dataType match {
    case DateType => unix_date(value)
    case TimestampType => value.cast(DoubleType)
    case TimestampNTZType => secondsOnClock(value)
    case _ => value
  }
}
