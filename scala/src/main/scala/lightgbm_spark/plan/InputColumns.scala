package lightgbm_spark.plan

import lightgbm_spark.params.{EstimatorParams, RankingParams}
import lightgbm_spark.util.{listed, refuse}
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.ml.param.Param
import org.apache.spark.sql.types._

/** The names of the columns that a fit reads. */
private[lightgbm_spark] final case class InputColumns(
    features: Features,
    label: String,
    weight: Option[String],
    validation: Option[String],
    initScore: Option[String],
    query: Option[String])

private[lightgbm_spark] object InputColumns {

  /** Resolves the columns and checks their types, except the label's, which MLlib has checked. */
  def of(params: EstimatorParams, columns: ColumnResolver): InputColumns = {
    def column(param: Param[String], expected: String)(allows: DataType => Boolean) =
      params.get(param).filter(_.nonEmpty).map { name =>
        val setting = s"""${param.name}="$name""""
        val field = columns.find(name).getOrElse {
          refuse(s"$setting is none of the columns ${listed(columns.schema.fieldNames.toSeq)}.")
        }
        if (allows(field.dataType)) name
        else refuse(s"$setting must hold $expected, not ${field.dataType.simpleString}.")
      }
    def isNumeric(dataType: DataType) = dataType.isInstanceOf[NumericType]

    val query = params match {
      case ranking: RankingParams =>
        column(ranking.groupCol, "values that Spark can group by")(_.typeName != "variant")
          .orElse(refuse("A ranker needs groupCol, the column of query ids."))
      case _ => None
    }
    val features = Features.of(params, columns)
    val names = features match {
      case Features.InColumns(all, _) => all
      // Only a slot's name can show that it is the label, and slotNames overrides those names.
      case _ if params.getSlotNames.nonEmpty => Vector.empty
      case _ => features.inputs(columns).flatMap(_.name).filter(_ == params.getLabelCol)
    }
    for (name <- names.find(columns.path(_) == columns.path(params.getLabelCol)))
      refuse(
        s"""The features have "$name", which is the label. The model would learn nothing else, """ +
          "so take it out.")
    InputColumns(
      features,
      params.getLabelCol,
      column(params.weightCol, "numbers")(isNumeric),
      column(params.validationIndicatorCol, "booleans")(t => t == BooleanType || isNumeric(t)),
      column(params.initScoreCol, "numbers or vectors")(t => t == VectorType || isNumeric(t)),
      query
    )
  }
}
