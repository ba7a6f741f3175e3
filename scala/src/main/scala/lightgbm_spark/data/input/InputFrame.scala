package lightgbm_spark.data.input

import lightgbm_spark.plan
import lightgbm_spark.plan.{ColumnResolver, InputColumns}
import lightgbm_spark.plan.Features.{InArray, InColumns, InVector}
import lightgbm_spark.shim.SparkBatch
import org.apache.spark.ml.linalg.SQLDataTypes.VectorType
import org.apache.spark.sql.{Column, DataFrame, Dataset, functions}
import org.apache.spark.sql.expressions.Window
import org.apache.spark.sql.functions._
import org.apache.spark.sql.types.{ArrayType, DecimalType, DoubleType, MapType, NullType}

/** Selects the fields that [[PartitionReader]] expects from the input, in training order. */
private[data] object InputFrame {
  val Features = 0
  val Label = 1
  val Weight = 2
  val Validation = 3
  val InitScore = 4
  val Query = 5
  val FirstString = 6

  /** Returns the column of a batch that has each feature, or None if they come as one vector. */
  def featureFields(features: plan.Features, batch: SparkBatch): Option[Array[Int]] =
    features match {
      case own: InColumns =>
        val fields = new Array[Int](own.names.size)
        for ((feature, at) <- (own.strings ++ own.numbers).zipWithIndex)
          fields(feature) = FirstString + at
        Some(fields)
      case _ => batch.assembler.map(_ => Array.range(FirstString, batch.columns.length))
    }

  def of(dataset: Dataset[_], table: ColumnResolver, columns: InputColumns): DataFrame = {
    import table.column
    def optional(name: Option[String])(convert: Column => Column) =
      name.map(column).fold(lit(null))(convert)
    // Even a cast that does nothing takes long to plan for thousands of columns.
    def number(name: String) = table(name).dataType match {
      case _: DecimalType | NullType => column(name).cast(DoubleType)
      case _ => column(name)
    }
    val scoresAreVectors = columns.initScore.exists(table(_).dataType == VectorType)
    val hasMapsForQueries = columns.query.exists(table(_).dataType.isInstanceOf[MapType])
    val (vector, plain) = columns.features match {
      case InVector(name) => (column(name), Nil)
      case InArray(name) => (column(name).cast(ArrayType(DoubleType)), Nil)
      case own: InColumns =>
        val strings = own.strings.map(own.names).map(table.text)
        (lit(null), strings ++ own.numbers.map(own.names).map(number))
    }
    val features = plain.zipWithIndex.map { case (feature, index) => feature.as(s"x$index") }
    val fields = Seq(
      vector.as("features"),
      column(columns.label).cast(DoubleType).as("label"),
      optional(columns.weight)(_.cast(DoubleType)).as("weight"),
      optional(columns.validation)(_.cast(DoubleType)).as("validation"),
      optional(columns.initScore)(c => if (scoresAreVectors) c else c.cast(DoubleType)).as("score"),
      optional(columns.query)(c => if (hasMapsForQueries) array_sort(map_entries(c)) else c)
        .as("query")
    )
    val frame = dataset.select(fields ++ features: _*)
    if (columns.query.isEmpty) frame else gatheredByQuery(frame)
  }

  /**
   * Moves each query into one partition, at the position of its first row, which becomes its id. So
   * the model does not depend on the ids' type or order, and grouped input keeps its order.
   */
  private def gatheredByQuery(frame: DataFrame): DataFrame =
    frame
      .withColumn("row", monotonically_increasing_id())
      .withColumn(
        "query",
        functions.when(col("query").isNotNull, min("row").over(Window.partitionBy("query"))))
      .repartitionByRange(col("query"))
      .sortWithinPartitions("query", "row")
      .drop("row")
}
