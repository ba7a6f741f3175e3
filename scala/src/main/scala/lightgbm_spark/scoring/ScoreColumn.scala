package lightgbm_spark.scoring

import scala.reflect.runtime.universe.TypeTag

import lightgbm_spark.data.quoted
import lightgbm_spark.params.FeatureParams
import lightgbm_spark.plan.Features
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.Column
import org.apache.spark.sql.functions.{array, coalesce, col, lit, udf}
import org.apache.spark.sql.types.StructType

private[lightgbm_spark] object ScoreColumn {

  /** What `score` makes of each row's features. */
  def apply[A: TypeTag](params: FeatureParams, schema: StructType, model: ShippedForest)(
      score: (Forest, Vector) => A): Column =
    Features.of(params, schema) match {
      case Features.InVector(name) =>
        // From Spark 4 on, MLlib takes the path to a nested field too.
        val column = if (schema.fieldNames.contains(name)) quoted(name) else col(name)
        udf((row: Vector) => score(model.forest, row)).apply(column)
      case Features.InColumns(names) =>
        val values = names.map(name => coalesce(quoted(name).cast("double"), lit(Double.NaN)))
        udf((row: Array[Double]) => score(model.forest, Vectors.dense(row)))
          .apply(array(values: _*))
    }
}
