package lightgbm_spark.scoring

import scala.reflect.runtime.universe.TypeTag

import lightgbm_spark.data.quoted
import lightgbm_spark.plan.Features
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.Column
import org.apache.spark.sql.functions.{array, coalesce, lit, udf}

private[lightgbm_spark] object ScoreColumn {

  /** What `score` makes of each row's features. */
  def apply[A: TypeTag](features: Features, model: ShippedForest)(
      score: (Forest, Vector) => A): Column =
    features match {
      case Features.InVector(name) =>
        udf((row: Vector) => score(model.forest, row)).apply(quoted(name))
      case Features.InColumns(names) =>
        val values = names.map(name => coalesce(quoted(name).cast("double"), lit(Double.NaN)))
        udf((row: Array[Double]) => score(model.forest, Vectors.dense(row)))
          .apply(array(values: _*))
    }
}
