package lightgbm_spark.scoring

import java.util.Locale

import scala.collection.mutable

import lightgbm_spark.model.{Forest, Limits}
import lightgbm_spark.util.refuse
import org.apache.spark.ml.functions.vector_to_array
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.{Column, DataFrame, Row}
import org.apache.spark.sql.api.java.UDF1
import org.apache.spark.sql.functions.{abs, col, count, lit, posexplode, sum, udf}
import org.apache.spark.sql.types.{ArrayType, DataType, DoubleType, StructField, StructType}

/** Presents SHAP values under the features' names. Several classes give an array of results. */
private[lightgbm_spark] final class ShapColumns(forest: Forest, featureNames: Seq[String]) {
  import forest.{isMulticlass, outputCount, width}

  // A text that was cut down for serving may have no names.
  private val names = if (featureNames.isEmpty) Seq.tabulate(width)("Column_" + _) else featureNames

  /** A repeated name gets a number, since Spark could not select it, even in another case. */
  def byNameType: DataType = {
    val wanted = names :+ "expected_value"
    def key(name: String) = name.toLowerCase(Locale.ROOT)
    val (reserved, taken) = (wanted.map(key).toSet, mutable.Set.empty[String])
    val fields = wanted.map { name =>
      val numbered = Iterator.from(1).map(n => s"${name}_$n").filterNot(own => reserved(key(own)))
      val unique = (Iterator(name) ++ numbered).find(own => taken.add(key(own))).get
      StructField(unique, DoubleType, nullable = false)
    }
    ofEachClass(StructType(fields))
  }

  /** Turns a column of `Forest.contributions` into one of `byNameType`. */
  def byName(contributions: Column): Column =
    udf(new ShapColumns.AsStructs(width + 1, isMulticlass), byNameType)(contributions)

  def interactionsType: DataType = {
    val cells = outputCount * (width + 1.0) * (width + 1)
    if (cells > Limits.MaxInteractions)
      refuse(
        f"shapInteractionsCol would have $cells%.0f values in each row, for $width features. " +
          s"The limit is ${Limits.MaxInteractions}.")
    ofEachClass(ArrayType(ArrayType(DoubleType, containsNull = false)))
  }

  /** Turns a column of `Output.Interactions` into one of `interactionsType`. */
  def asMatrices(interactions: Column): Column = {
    val side = width + 1
    val matrices = (values: Vector) =>
      values.toArray.grouped(side).grouped(side).map(_.toArray).toArray
    (if (isMulticlass) udf(matrices) else udf(matrices.andThen(_.head))) (interactions)
  }

  /** Returns each feature's mean absolute SHAP value, summed over the classes, highest first. */
  def importances(frame: DataFrame, contributions: Column): Seq[(String, Double)] = {
    val means = frame
      .select(posexplode(vector_to_array(contributions)))
      .groupBy(col("pos") % (width + 1))
      .agg(sum(abs(col("col"))) / count(lit(1)) * outputCount)
      .collect()
    if (means.isEmpty) refuse("The SHAP importances need at least one row, but the input has none.")
    names.zip(means.sortBy(_.getInt(0)).map(_.getDouble(1))).sortBy(-_._2)
  }

  private def ofEachClass(one: DataType) = if (isMulticlass) ArrayType(one) else one
}

private object ShapColumns {
  private final class AsStructs(fields: Int, isMulticlass: Boolean) extends UDF1[Vector, Any] {
    override def call(values: Vector): Any = {
      val structs = values.toArray.grouped(fields).map(own => Row.fromSeq(own.toList)).toList
      if (isMulticlass) structs else structs.head
    }
  }
}
