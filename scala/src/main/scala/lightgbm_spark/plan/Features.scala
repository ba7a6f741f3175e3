package lightgbm_spark.plan

import lightgbm_spark.params.FeatureParams
import lightgbm_spark.scoring.Header
import org.apache.spark.ml.attribute.{Attribute, AttributeGroup, NominalAttribute}
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.sql.types._

/** Where a row's features are, for a fit and for a model alike. */
private[lightgbm_spark] sealed trait Features extends Product with Serializable {

  /** For messages. */
  def name: String

  /** Each feature's name and whether it is categorical, or nothing if the schema does not tell. */
  def described(schema: StructType): Vector[(String, Boolean)] = Vector.empty

  /** The positions of the features that are strings. */
  def strings: Vector[Int] = Vector.empty

  /** Refuses columns that a model would misread. A vector's size is not known before its row. */
  def requireFit(model: Header): Unit = ()
}

private[lightgbm_spark] object Features {
  final case class InVector(name: String) extends Features {
    override def described(schema: StructType): Vector[(String, Boolean)] =
      AttributeGroup.fromStructField(schema(name)).attributes.toVector.flatten.zipWithIndex.map {
        case (attribute, index) =>
          attribute.name.getOrElse(index.toString) -> isCategorical(attribute)
      }
  }

  final case class InArray(name: String) extends Features

  final case class InColumns(names: Vector[String], override val strings: Vector[Int])
      extends Features {
    override def name: String = "featuresCols"

    def numbers: Vector[Int] = names.indices.diff(strings).toVector

    override def described(schema: StructType): Vector[(String, Boolean)] =
      names.map(schema(_)).map { field =>
        field.name -> (!field.dataType.isInstanceOf[NumericType] ||
          isCategorical(Attribute.fromStructField(field)))
      }

    override def requireFit(model: Header): Unit = {
      import model.categories
      for (at <- strings.find(model.numeric))
        refuse(
          s"""Column "${names(at)}" holds strings, but the model was trained on numbers there.""")
      if (strings.size != categories.lists.size) {
        val found = if (strings.isEmpty) "none" else strings.map(names).mkString(", ")
        refuse(
          s"The model has the categories of ${categories.lists.size} string columns, but " +
            s"featuresCols has ${strings.size}: $found. Cast the columns to the types of training.")
      }
    }
  }

  def of(params: FeatureParams, schema: StructType): Features =
    if (params.getFeaturesCols.isEmpty) {
      val name = params.getFeaturesCol
      schema.find(_.name == name).map(_.dataType) match {
        case Some(ArrayType(_: NumericType | BooleanType, _)) => InArray(name)
        case Some(other) if other != VectorType =>
          refuse(
            s"""featuresCol="$name" must hold vectors or arrays of numbers, not ${other.simpleString}.""")
        case _ => InVector(name)
      }
    } else {
      if (params.isSet(params.featuresCol)) {
        refuse(
          s"""featuresCol="${params.getFeaturesCol}" contradicts featuresCols. Clear one of them.""")
      }
      val types = schema.map(field => field.name -> field.dataType).toMap
      val names = params.getFeaturesCols.toVector
      InColumns(
        names,
        names.indices.toVector.filter { at =>
          types.get(names(at)) match {
            case Some(_: NumericType | BooleanType) => false
            case Some(_: StringType) => true
            case Some(other) =>
              refuse(
                s"""featuresCols has "${names(
                    at)}", which must hold numbers, booleans or strings, """ +
                  s"not ${other.simpleString}.")
            case None =>
              refuse(s"""featuresCols has "${names(at)}", but the input has no such column.""")
          }
        }
      )
    }

  // `isNominal` also holds for the slots of a one-hot vector.
  private def isCategorical(attribute: Attribute) = attribute.isInstanceOf[NominalAttribute]

  /** Runs MLlib's own `transformSchema`, which demands a vector in `featuresCol`, and adds ours. */
  def transformSchema(params: FeatureParams, schema: StructType)(
      ofMLlib: StructType => StructType): StructType = {
    val predicted = of(params, schema) match {
      case _: InVector => ofMLlib(schema)
      case _ =>
        val name = params.getFeaturesCol
        val input = StructType(schema.filter(_.name != name)).add(name, VectorType)
        StructType(schema ++ ofMLlib(input).drop(input.size))
    }
    Seq(params.getLeafPredictionCol, params.getFeaturesShapCol)
      .filter(_.nonEmpty)
      .foldLeft(predicted) { (all, name) =>
        if (all.fieldNames.contains(name)) refuse(s"Column $name already exists.")
        all.add(name, VectorType)
      }
  }
}
