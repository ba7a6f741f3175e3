package lightgbm_spark

import scala.reflect.runtime.universe.TypeTag

import lightgbm_spark.model.Forest
import lightgbm_spark.params.ModelParams
import lightgbm_spark.persistence.StageWriter
import lightgbm_spark.plan.{ColumnResolver, Features, InputFeature}
import lightgbm_spark.scoring.{
  ModelBooster,
  RowReader,
  ScoreColumn,
  Scorer,
  ShapColumns,
  TrainedModel
}
import lightgbm_spark.util.{Json, VectorEdits, refuse, when}
import org.apache.spark.ml.PredictionModel
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.util.{MLWritable, MLWriter}
import org.apache.spark.sql.{Column, DataFrame, Dataset, SparkSession}
import org.apache.spark.sql.types.StructType

/** The base of the three models. It inspects, saves and applies a [[TrainedModel]]. */
private[lightgbm_spark] trait LightGBMModel[M <: PredictionModel[Vector, M]]
    extends PredictionModel[Vector, M]
    with ModelParams
    with MLWritable {
  private[lightgbm_spark] def trained: TrainedModel

  /** Returns the model text with all iterations. `lightgbm.Booster(model_str=...)` loads it. */
  def getNativeModel(): String = trained.text

  /** Writes a folder that holds the model text in one file, on any Hadoop file system. */
  def saveNativeModel(filename: String, overwrite: Boolean): Unit =
    getModel.saveNativeModel(SparkSession.active, filename, overwrite)

  /** Returns where the model was trained, how long that took, and the history of its metrics. */
  def getTrainingReport(): TrainingReport =
    trained.report.getOrElse(
      refuse("This model was trained elsewhere, and so has no training report."))

  /** Returns the feature names that the fit was given, or else those in the model text. */
  def getFeatureNames(): Array[String] =
    (if (trained.featureNames.nonEmpty) trained.featureNames
     else trained.forest.header.featureNames).toArray

  /** Sums each feature's split gains for `gain`, or else counts its splits, in all trees. */
  def getFeatureImportances(importanceType: String): Array[Double] =
    getModel.getFeatureImportances(importanceType)

  /** Returns, for each class, the SHAP value of each feature and then the expected raw score. */
  def getFeatureShaps(features: Vector): Array[Double] = forest.contributions(encoded(features))

  def getDenseFeatureShaps(features: Array[Double]): Array[Double] = getFeatureShaps(
    Vectors.dense(features))

  def getSparseFeatureShaps(size: Int, indices: Array[Int], values: Array[Double]): Array[Double] =
    getFeatureShaps(Vectors.sparse(size, indices, values))

  /** Returns each feature's mean absolute SHAP value, summed over the classes, highest first. */
  def getShapImportance(dataset: Dataset[_]): Seq[(String, Double)] =
    shapColumns.importances(dataset.toDF(), contributions(dataset))

  /** Returns the iteration that early stopping chose, from 0, or -1 without early stopping. */
  def getBoosterBestIteration(): Int = getModel.bestIteration
  def getBoosterNumTotalIterations(): Int = getModel.numTotalIterations
  def getBoosterNumTotalModel(): Int = getModel.numTotalModel
  def getBoosterNumFeatures(): Int = getModel.numFeatures

  /** Returns the number of classes as LightGBM counts them: 1 unless the model is multiclass. */
  def getBoosterNumClasses(): Int = getModel.numClasses

  def getModel: LightGBMBooster = ModelBooster.of(trained)

  def getLightGBMBooster: LightGBMBooster = getModel

  override def numFeatures: Int = trained.forest.width

  override def transformSchema(schema: StructType): StructType = {
    val explanations =
      when(getShapByNameCol.nonEmpty)(getShapByNameCol -> shapColumns.byNameType) ++
        when(getShapInteractionsCol.nonEmpty)(
          getShapInteractionsCol -> shapColumns.interactionsType)
    Features.withColumns(
      Features.transformSchema(this, schema)(super.transformSchema),
      explanations.toList)
  }

  override def write: MLWriter = new StageWriter(this, Some(trained))

  override def toString: String =
    s"${getClass.getSimpleName}: uid=$uid, numFeatures=${trained.forest.width}"

  /** Returns the training report in the form that the Python package reads. */
  private[lightgbm_spark] def trainingReportJson: String =
    Json.of(getTrainingReport()).toString

  /** Calls a method such as `predict` for the Python package, with a row of named values. */
  private[lightgbm_spark] def answer(method: String, argument: String): String =
    ModelCalls.answer(this, method, argument)

  /** Returns the trees that `startIteration` and `numIterations` select for predictions. */
  private[lightgbm_spark] def forest: Forest = {
    val total = trained.forest.iterations
    if (getStartIteration > 0 && getStartIteration >= total)
      refuse(s"startIteration=$getStartIteration leaves no tree: the model has $total iterations.")
    trained.forest.slice(getStartIteration, getNumIterations)
  }

  /** Converts a vector whose slots are in the model's order to the codes that the trees read. */
  private[lightgbm_spark] def encoded(row: Vector): Vector =
    trained.forest.coded(if (getPredictDisableShapeCheck) trained.forest.resized(row) else row)

  private[lightgbm_spark] def readerOf(
      inputs: scala.Vector[InputFeature],
      areColumns: Boolean): RowReader =
    RowReader.of(
      forest.header,
      trained.featureNames,
      inputs,
      areColumns,
      getPredictDisableShapeCheck)

  private[lightgbm_spark] def scorer(dataset: Dataset[_]): Scorer =
    new Scorer(
      trained.broadcastIn(dataset.sparkSession.sparkContext),
      getStartIteration,
      getNumIterations)

  private[lightgbm_spark] def scored[A: TypeTag](dataset: Dataset[_])(
      score: (Forest, Vector) => A): Column = {
    val columns = new ColumnResolver(dataset.schema)
    val features = Features.of(this, columns)
    val reader = readerOf(features.inputs(columns), features.isInstanceOf[Features.InColumns])
    ScoreColumn(features, columns, reader, scorer(dataset))(score)
  }

  /** Returns the SHAP values beside the features as the trees read them, with NaN for categories. */
  private[lightgbm_spark] def explained(dataset: Dataset[_]): DataFrame = {
    val unordered = forest.listedCategories.keys.map(_ -> Double.NaN).toList
    val values = scored(dataset)((_, row) => VectorEdits.updated(row, unordered))
    dataset.select(contributions(dataset).as("shap"), values.as("values"))
  }

  private def shapColumns = new ShapColumns(forest, getFeatureNames().toList)

  private def contributions(dataset: Dataset[_]): Column = {
    forest.requireShap()
    scored(dataset)((forest, row) => Vectors.dense(forest.contributions(row)))
  }

  private def interactions(dataset: Dataset[_]): Column = {
    forest.requireShap()
    if (forest.isMulticlass) scored(dataset)(_.interactions(_))
    else scored(dataset)(_.interactions(_).head)
  }

  /** Adds the outputs, leaves and SHAP values that have a name, with `schema`'s metadata. */
  private[lightgbm_spark] def withOutputs(dataset: Dataset[_], schema: StructType)(
      outputs: (String, Column)*): DataFrame = {
    val trees = trained.forest.treeCount
    def ifNamed(name: String)(column: => Column) = when(name.nonEmpty)(name -> column)
    val all = outputs ++
      ifNamed(getLeafPredictionCol)(
        scored(dataset)((forest, row) => Vectors.dense(forest.leaves(row, trees)))) ++
      ifNamed(getFeaturesShapCol)(contributions(dataset)) ++
      ifNamed(getShapByNameCol)(shapColumns.byName(contributions(dataset))) ++
      ifNamed(getShapInteractionsCol)(interactions(dataset))
// withColumn would replace a column that differs only in letter case, which MLlib lets pass.
    val ignoresCase = !dataset.sparkSession.conf.get("spark.sql.caseSensitive").toBoolean
    for ((name, _) <- all; taken <- dataset.columns.find(_.equalsIgnoreCase(name)) if ignoresCase)
      refuse(s"Column $taken already exists, and the output $name would replace it.")
    all.filter(_._1.nonEmpty).foldLeft(dataset.toDF()) { case (frame, (name, column)) =>
      frame.withColumn(
        name,
        schema.find(_.name == name).fold(column)(field => column.as(name, field.metadata)))
    }
  }
}

/** The base of the regressor's and the ranker's models, which predict one number for a row. */
private[lightgbm_spark] trait SingleOutputModel[M <: PredictionModel[Vector, M]]
    extends LightGBMModel[M] {
  override def predict(features: Vector): Double = forest.predict(encoded(features))

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    val schema = transformSchema(dataset.schema)
    withOutputs(dataset, schema)(getPredictionCol -> scored(dataset)(_.predict(_)))
  }
}
