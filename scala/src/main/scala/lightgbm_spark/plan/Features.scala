package lightgbm_spark.plan

import lightgbm_spark.params.FeatureParams
import org.apache.spark.ml.attribute.{Attribute, AttributeGroup, NominalAttribute}
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.sql.types._

/** Where a row's features are, for a fit and for a model alike. */
private[lightgbm_spark] sealed trait Features extends Product with Serializable {

  /** For messages. */
  def name: String

  /** Each feature's name and whether it is categorical, or nothing if the schema does not tell. */
  def described(schema: StructType): Vector[(String, Boolean)]
}

private[lightgbm_spark] object Features {
  final case class InVector(name: String) extends Features {
    override def described(schema: StructType): Vector[(String, Boolean)] =
      AttributeGroup.fromStructField(schema(name)).attributes.toVector.flatten.zipWithIndex.map {
        case (attribute, index) =>
          attribute.name.getOrElse(index.toString) -> isCategorical(attribute)
      }
  }

  final case class InColumns(names: Vector[String]) extends Features {
    override def name: String = "featuresCols"

    override def described(schema: StructType): Vector[(String, Boolean)] =
      names.map(schema(_)).map { field =>
        field.name -> (field.dataType == BooleanType ||
          isCategorical(Attribute.fromStructField(field)))
      }
  }

  def of(params: FeatureParams, schema: StructType): Features =
    if (params.getFeaturesCols.isEmpty) InVector(params.getFeaturesCol)
    else {
      if (params.isSet(params.featuresCol)) {
        refuse(
          s"""featuresCol="${params.getFeaturesCol}" contradicts featuresCols. Clear one of them.""")
      }
      val types = schema.map(field => field.name -> field.dataType).toMap
      for (name <- params.getFeaturesCols) types.get(name) match {
        case Some(_: NumericType | BooleanType) => ()
        case Some(other) =>
          refuse(
            s"""featuresCols has "$name", which must hold numbers or booleans, not """ +
              s"${other.simpleString}.")
        case None => refuse(s"""featuresCols has "$name", but the input has no such column.""")
      }
      InColumns(params.getFeaturesCols.toVector)
    }

  // `isNominal` also holds for the slots of a one-hot vector.
  private def isCategorical(attribute: Attribute) = attribute.isInstanceOf[NominalAttribute]

  /** Runs MLlib's own `transformSchema`, which demands a vector in `featuresCol`. */
  def transformSchema(params: FeatureParams, schema: StructType)(
      ofMLlib: StructType => StructType): StructType = of(params, schema) match {
    case _: InVector => ofMLlib(schema)
    case _: InColumns =>
      val name = params.getFeaturesCol
      val input = StructType(schema.filter(_.name != name)).add(name, VectorType)
      StructType(schema ++ ofMLlib(input).drop(input.size))
  }
}
