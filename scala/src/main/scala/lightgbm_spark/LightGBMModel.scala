package lightgbm_spark

import scala.reflect.runtime.universe.TypeTag

import lightgbm_spark.model.Forest
import lightgbm_spark.params.ModelParams
import lightgbm_spark.persistence.StageWriter
import lightgbm_spark.plan.{ColumnResolver, Features, InputFeature}
import lightgbm_spark.scoring.{ModelBooster, RowReader, ScoreColumn, Scorer, TrainedModel}
import lightgbm_spark.util.{Json, refuse, when}
import org.apache.spark.ml.PredictionModel
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.util.{MLWritable, MLWriter}
import org.apache.spark.sql.{Column, DataFrame, Dataset, SparkSession}
import org.apache.spark.sql.types.StructType

/** What the three models share. */
private[lightgbm_spark] trait LightGBMModel[M <: PredictionModel[Vector, M]]
    extends PredictionModel[Vector, M]
    with ModelParams
    with MLWritable {
  private[lightgbm_spark] def trained: TrainedModel

  /** LightGBM's text of all iterations, which `lightgbm.Booster(model_str=...)` loads. */
  def getNativeModel(): String = trained.text

  /** Writes a folder with the text in one file, on any Hadoop file system. */
  def saveNativeModel(filename: String, overwrite: Boolean): Unit =
    getModel.saveNativeModel(SparkSession.active, filename, overwrite)

  /** Where the model was trained, how long that took, and how its metrics went. */
  def getTrainingReport(): TrainingReport =
    trained.report.getOrElse(
      refuse("This model was trained elsewhere, and so has no training report."))

  /** As the fit was given them, or else as the model's text has them. */
  def getFeatureNames(): Array[String] =
    (if (trained.featureNames.nonEmpty) trained.featureNames
     else trained.forest.header.featureNames).toArray

  /** Over all iterations. `gain` sums the gains of a feature's splits; anything else counts them. */
  def getFeatureImportances(importanceType: String): Array[Double] =
    getModel.getFeatureImportances(importanceType)

  /** For each class, what each feature adds to the raw score, and then the expected score. */
  def getFeatureShaps(features: Vector): Array[Double] = forest.contributions(fitted(features))

  def getDenseFeatureShaps(features: Array[Double]): Array[Double] = getFeatureShaps(
    Vectors.dense(features))

  def getSparseFeatureShaps(size: Int, indices: Array[Int], values: Array[Double]): Array[Double] =
    getFeatureShaps(Vectors.sparse(size, indices, values))

  /** Counted from 0, and -1 without early stopping. */
  def getBoosterBestIteration(): Int = getModel.bestIteration
  def getBoosterNumTotalIterations(): Int = getModel.numTotalIterations
  def getBoosterNumTotalModel(): Int = getModel.numTotalModel
  def getBoosterNumFeatures(): Int = getModel.numFeatures

  /** As LightGBM counts them: 1 unless it is multiclass. */
  def getBoosterNumClasses(): Int = getModel.numClasses

  def getModel: LightGBMBooster = ModelBooster.of(trained)

  def getLightGBMBooster: LightGBMBooster = getModel

  override def numFeatures: Int = trained.forest.width

  override def transformSchema(schema: StructType): StructType =
    Features.transformSchema(this, schema)(super.transformSchema)

  override def write: MLWriter = new StageWriter(this, Some(trained))

  override def toString: String =
    s"${getClass.getSimpleName}: uid=$uid, numFeatures=${trained.forest.width}"

  /** For the Python package. */
  private[lightgbm_spark] def trainingReportJson: String =
    Json.of(getTrainingReport()).toString

  /** For the Python package: calls a method such as `predict` with a row of named values. */
  private[lightgbm_spark] def answer(method: String, argument: String): String =
    ModelCalls.answer(this, method, argument)

  /** The trees that take part in predictions. */
  private[lightgbm_spark] def forest: Forest = {
    val total = trained.forest.iterations
    if (getStartIteration > 0 && getStartIteration >= total)
      refuse(s"startIteration=$getStartIteration leaves no tree: the model has $total iterations.")
    trained.forest.part(getStartIteration, getNumIterations)
  }

  /** A vector whose slots are in the model's order, as the trees read it. */
  private[lightgbm_spark] def fitted(row: Vector): Vector =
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
      trained.shippedBy(dataset.sparkSession.sparkContext),
      getStartIteration,
      getNumIterations)

  private[lightgbm_spark] def scored[A: TypeTag](dataset: Dataset[_])(
      score: (Forest, Vector) => A): Column = {
    val columns = new ColumnResolver(dataset.schema)
    val features = Features.of(this, columns)
    val reader = readerOf(features.inputs(columns), features.isInstanceOf[Features.InColumns])
    ScoreColumn(features, columns, reader, scorer(dataset))(score)
  }

  /**
   * Adds these outputs and then the leaves and the SHAP values, if they have a name, with the
   * metadata that `schema` has for them.
   */
  private[lightgbm_spark] def withOutputs(dataset: Dataset[_], schema: StructType)(
      outputs: (String, Column)*): DataFrame = {
    val trees = trained.forest.treeCount
    def vectors(name: String)(values: (Forest, Vector) => Array[Double]) =
      when(name.nonEmpty)(
        name -> scored(dataset)((forest, row) => Vectors.dense(values(forest, row))))
    val all = outputs ++ vectors(getLeafPredictionCol)(_.leaves(_, trees)) ++ vectors(
      getFeaturesShapCol)(_.contributions(_))
    // withColumn would replace one that differs in letter case, which MLlib's check lets pass.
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

/** What the models of the regressor and the ranker share: they predict one number for a row. */
private[lightgbm_spark] trait SingleOutputModel[M <: PredictionModel[Vector, M]]
    extends LightGBMModel[M] {
  override def predict(features: Vector): Double = forest.predict(fitted(features))

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    val schema = transformSchema(dataset.schema)
    withOutputs(dataset, schema)(getPredictionCol -> scored(dataset)(_.predict(_)))
  }
}
