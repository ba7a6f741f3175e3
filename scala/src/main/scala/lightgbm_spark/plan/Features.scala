package lightgbm_spark.plan

import lightgbm_spark.params.{EstimatorParams, FeatureParams}
import lightgbm_spark.util.{listed, refuse}
import org.apache.spark.ml.attribute.AttributeGroup
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.sql.types._

/** Says where a row's features are: in a vector, an array or plain columns. Models use it too. */
private[lightgbm_spark] sealed trait Features extends Product with Serializable {

  /** The name by which error messages refer to the features. */
  def name: String

  /** Describes each feature. The result is empty if the schema does not list them. */
  def inputs(columns: ColumnResolver): Vector[InputFeature] = Vector.empty

  /** The positions of the features that are read as strings. */
  def strings: Vector[Int] = Vector.empty

  /** Returns a copy that also reads the features at these positions as strings. */
  def withStrings(more: Iterable[Int]): Features = this
}

private[lightgbm_spark] object Features {
  final case class InVector(name: String) extends Features {
    override def inputs(columns: ColumnResolver): Vector[InputFeature] =
      AttributeGroup
        .fromStructField(columns(name))
        .attributes
        .toVector
        .flatten
        .map(InputFeature.ofSlot)
  }

  final case class InArray(name: String) extends Features

  final case class InColumns(names: Vector[String], override val strings: Vector[Int])
      extends Features {
    override def name: String = "featuresCols"

    def numbers: Vector[Int] = names.indices.diff(strings).toVector

    override def inputs(columns: ColumnResolver): Vector[InputFeature] =
      names.map(name => InputFeature.ofColumn(name, columns(name)))

    override def withStrings(more: Iterable[Int]): Features =
      copy(strings = (strings ++ more).distinct.sorted)
  }

  def of(params: FeatureParams, columns: ColumnResolver): Features =
    if (params.getFeaturesCols.isEmpty) inOneColumn(params.getFeaturesCol, columns)
    else if (params.isSet(params.featuresCol))
      refuse(
        s"""featuresCol="${params.getFeaturesCol}" contradicts featuresCols. Clear one of them.""")
    else inColumns(params.getFeaturesCols.toVector, columns)

  private def inOneColumn(name: String, columns: ColumnResolver): Features =
    columns.find(name).map(_.dataType) match {
      case Some(VectorType) => InVector(name)
      case Some(ArrayType(_: NumericType | BooleanType, _)) => InArray(name)
      case Some(other) =>
        refuse(
          s"""featuresCol="$name" must hold vectors or arrays of numbers, not ${other.simpleString}.""")
      case None =>
        refuse(
          s"""featuresCol="$name" does not exist among the columns """ +
            s"${listed(columns.schema.fieldNames.toSeq)}. For plain columns, set featuresCols.")
    }

  private def inColumns(names: Vector[String], columns: ColumnResolver): Features = {
    val types = names.map(columns.find(_).map(_.dataType))
    val absent = names.indices.filter(types(_).isEmpty).map(at => "\"" + names(at) + "\"")
    if (absent.nonEmpty)
      refuse(
        s"featuresCols has ${absent.mkString(", ")}, but the input has no such column. It has " +
          s"${listed(columns.schema.fieldNames.toSeq)}.")
    InColumns(
      names,
      names.indices.toVector.filter { at =>
        types(at).get match {
          case _: NumericType | BooleanType | NullType => false
          case _: StringType => true
          case other =>
            refuse(
              s"""featuresCols has "${names(at)}", which must hold numbers, booleans or """ +
                s"strings, not ${other.simpleString}.")
        }
      }
    )
  }

  /**
   * Runs MLlib's own `transformSchema`, and adds our columns. MLlib demands a vector and a numeric
   * label under their exact names, so it is shown a schema that has them.
   */
  def transformSchema(params: FeatureParams, schema: StructType)(
      ofMLlib: StructType => StructType): StructType = {
    val columns = new ColumnResolver(schema)
    of(params, columns)
    val targets = params match {
      case own: EstimatorParams => own.getLabelCol +: own.get(own.weightCol).toSeq
      case _ => Nil
    }
    val numbers =
      for (name <- targets; field <- columns.find(name))
        yield field.copy(name, if (field.dataType == BooleanType) DoubleType else field.dataType)
    val shown = numbers.distinct :+ StructField(params.getFeaturesCol, VectorType)
    def isShown(field: StructField) = shown.exists { own =>
      if (columns.ignoresCase) own.name.equalsIgnoreCase(field.name) else own.name == field.name
    }
    val input = StructType(schema.filterNot(isShown) ++ shown)
    val predicted = StructType(schema ++ ofMLlib(input).drop(input.size))
    val vectors = Seq(params.getLeafPredictionCol, params.getFeaturesShapCol).filter(_.nonEmpty)
    withColumns(predicted, vectors.map(_ -> VectorType))
  }

  def withColumns(schema: StructType, outputs: Seq[(String, DataType)]): StructType =
    outputs.foldLeft(schema) { case (all, (name, dataType)) =>
      if (all.fieldNames.contains(name)) refuse(s"Column $name already exists.")
      all.add(name, dataType)
    }
}
