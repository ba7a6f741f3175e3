package lightgbm_spark.data

import lightgbm_spark.plan.Features.{InArray, InColumns, InVector}
import lightgbm_spark.plan.InputColumns
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.sql.expressions.Window
import org.apache.spark.sql.functions.{col, lit, min, monotonically_increasing_id, when}
import org.apache.spark.sql.types.{ArrayType, DecimalType, DoubleType, NullType}
import org.apache.spark.sql.{Column, DataFrame, Dataset}

/** The user's DataFrame as the fields that [[PartitionReader]] expects, in the order of training. */
private[data] object InputFrame {
  val Features = 0
  val Label = 1
  val Weight = 2
  val Validation = 3
  val InitScore = 4
  val Query = 5
  val FirstString = 6

  def hasVectorScores(dataset: Dataset[_], columns: InputColumns): Boolean =
    columns.initScore.exists(dataset.schema(_).dataType == VectorType)

  def of(dataset: Dataset[_], columns: InputColumns): DataFrame = {
    def optional(name: Option[String])(convert: Column => Column) =
      name.map(quoted).fold(lit(0))(convert)
    val scoresAreVectors = hasVectorScores(dataset, columns)
    val (vector, plain) = columns.features match {
      case InVector(name) => (quoted(name), Nil)
      case InArray(name) => (quoted(name).cast(ArrayType(DoubleType)), Nil)
      case own: InColumns =>
        (lit(0), (own.strings ++ own.numbers).map(at => dataset.schema(own.names(at))))
    }
    // Even a cast that does nothing takes long to plan for thousands of columns.
    val features = plain.zipWithIndex.map { case (field, index) =>
      val needsCast = field.dataType.isInstanceOf[DecimalType] || field.dataType == NullType
      (if (needsCast) quoted(field.name).cast(DoubleType) else quoted(field.name)).as(s"x$index")
    }
    val fields = Seq(
      vector.as("features"),
      quoted(columns.label).cast(DoubleType).as("label"),
      optional(columns.weight)(_.cast(DoubleType)).as("weight"),
      optional(columns.validation)(_.cast(DoubleType)).as("validation"),
      optional(columns.initScore)(c => if (scoresAreVectors) c else c.cast(DoubleType)).as("score"),
      optional(columns.query)(identity).as("query")
    )
    val frame = dataset.select(fields ++ features: _*)
    if (columns.query.isEmpty) frame else gatheredByQuery(frame)
  }

  /**
   * Puts each query into one partition, at the place of its first row, and takes that place as its
   * id. So the model does not depend on the ids' type or order, and gathered input keeps its order.
   */
  private def gatheredByQuery(frame: DataFrame): DataFrame =
    frame
      .withColumn("row", monotonically_increasing_id())
      .withColumn(
        "query",
        when(col("query").isNotNull, min("row").over(Window.partitionBy("query"))))
      .repartitionByRange(col("query"))
      .sortWithinPartitions("query", "row")
      .drop("row")
}
