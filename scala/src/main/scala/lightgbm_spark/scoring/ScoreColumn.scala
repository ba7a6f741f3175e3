package lightgbm_spark.scoring

import scala.reflect.runtime.universe.TypeTag

import lightgbm_spark.model.Forest
import lightgbm_spark.plan.{ColumnResolver, Features}
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.sql.Column
import org.apache.spark.sql.functions.{array, coalesce, lit, transform, udf}

/** Gives a task the iterations of a broadcast model that the model's Params select. */
private[lightgbm_spark] final class Scorer(broadcast: BroadcastForest, start: Int, count: Int)
    extends Serializable {
  @transient lazy val forest: Forest = broadcast.forest.slice(start, count)
}

/** Builds the UDF through which `transform` applies a model to a DataFrame. */
private[lightgbm_spark] object ScoreColumn {

  /** Returns a column that applies `score` to the features of each row. */
  def apply[A: TypeTag](
      features: Features,
      columns: ColumnResolver,
      reader: RowReader,
      model: Scorer)(score: (Forest, Vector) => A): Column = {
    val ofRow = (row: Vector, texts: Array[String]) =>
      score(model.forest, reader(model.forest, row, texts))
    val ofArray =
      udf((row: Array[Double]) => ofRow(if (row == null) null else Vectors.dense(row), null))
    def number(value: Column) = coalesce(value.cast("double"), lit(Double.NaN))
    features match {
      case Features.InVector(name) => udf(ofRow(_: Vector, null)).apply(columns.column(name))
      case Features.InArray(name) => ofArray(transform(columns.column(name), number(_: Column)))
      case Features.InColumns(names, strings) =>
        val isText = (strings ++ reader.textInputs).toSet
        val numbers = array(names.indices.map { at =>
          if (isText(at)) lit(Double.NaN) else number(columns.column(names(at)))
        }: _*)
        if (reader.textInputs.isEmpty) ofArray(numbers)
        else
          udf((row: Array[Double], texts: Array[String]) => ofRow(Vectors.dense(row), texts))
            .apply(numbers, array(reader.textInputs.map(at => columns.text(names(at))): _*))
    }
  }
}
