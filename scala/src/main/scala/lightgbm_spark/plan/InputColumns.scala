package lightgbm_spark.plan

import lightgbm_spark.params.{EstimatorParams, RankingParams}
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

  /** MLlib has checked a vector of features and the label already. */
  def of(params: EstimatorParams, schema: StructType): InputColumns = {
    def column(param: Param[String], expected: String)(allows: DataType => Boolean) =
      params.get(param).filter(_.nonEmpty).map { name =>
        val field = schema.find(_.name == name).getOrElse {
          refuse(s"""${param.name}="$name" is none of the columns ${schema.fieldNames.mkString(
              ", ")}.""")
        }
        if (allows(field.dataType)) name
        else
          refuse(
            s"""${param.name}="$name" must hold $expected, not ${field.dataType.simpleString}.""")
      }
    def isNumeric(dataType: DataType) = dataType.isInstanceOf[NumericType]

    val query = params match {
      case ranking: RankingParams =>
        val isId = Set[DataType](ByteType, ShortType, IntegerType, LongType, StringType)
        column(ranking.groupCol, "whole numbers or strings")(isId)
          .orElse(refuse("A ranker needs groupCol, the column of query ids."))
      case _ => None
    }
    InputColumns(
      Features.of(params, schema),
      params.getLabelCol,
      column(params.weightCol, "numbers")(isNumeric),
      column(params.validationIndicatorCol, "booleans")(t => t == BooleanType || isNumeric(t)),
      column(params.initScoreCol, "numbers or vectors")(t => t == VectorType || isNumeric(t)),
      query
    )
  }
}
