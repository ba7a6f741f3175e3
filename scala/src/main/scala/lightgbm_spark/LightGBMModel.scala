package lightgbm_spark

import scala.util.matching.Regex

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.model.Forest
import lightgbm_spark.params.{CommonTrainingRecord, ModelParams}
import lightgbm_spark.persistence.StageWriter
import lightgbm_spark.features.{ColumnResolver, FeatureSelection, Features, InputFeature}
import lightgbm_spark.scoring.{
  InferenceDevice,
  ModelBooster,
  Offsets,
  Output,
  RowReader,
  ScoreColumns,
  Scorer,
  ShapColumns,
  TrainedModel
}
import lightgbm_spark.shim.batch.Batching
import lightgbm_spark.util.{Json, refuse, when}
import org.apache.spark.ml.PredictionModel
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.util.{MLWritable, MLWriter}
import org.apache.spark.sql.{Column, DataFrame, Dataset, SparkSession}
import org.apache.spark.sql.types.StructType

/** The base of the three models. It inspects, saves and applies a [[TrainedModel]]. */
private[lightgbm_spark] trait LightGBMModel[M <: PredictionModel[Vector, M]]
    extends PredictionModel[Vector, M]
    with ModelParams
    with CommonTrainingRecord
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
  def getShapImportance(dataset: Dataset[_]): Seq[(String, Double)] = {
    val (rows, columns) = scoring(dataset, explains = true)
    shapColumns.importances(rows, columns(Output.Shap))
  }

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
    featuresIn(new ColumnResolver(schema))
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
    val start = getStartIteration
    val total = trained.forest.iterations
    if (start > 0 && start >= total)
      refuse(s"startIteration=$start leaves no tree: the model has $total iterations.")
    trained.forest.slice(start, getNumIterations)
  }

  override private[lightgbm_spark] def trainingParam(name: String): JsonNode =
    trained.trainingParams
      .flatMap(json => Option(Json.parse(json, "The training Params").get(name)))
      .getOrElse(throw new NoSuchElementException(s"The model has no record of a value for $name."))

  /** Returns `featuresCols`, in which a `*` stands for the columns that it stood for in the fit. */
  private[lightgbm_spark] def featureColumns: scala.Vector[String] =
    if (!getFeaturesCols.contains(FeatureSelection.All)) getFeaturesCols.toVector
    else
      trained.forest.header.inputs.map(_.columns.map(_._1)).filter(_.nonEmpty).getOrElse {
        refuse("featuresCols has *, but the model has no record of its columns. Name them.")
      }

  private[lightgbm_spark] def keepTrainedColumns(): Unit =
    if (getFeaturesCols.contains(FeatureSelection.All)) setFeaturesCols(featureColumns.toArray)

  /** The names of the features in the fit's input, whatever `slotNames` called them. */
  private[lightgbm_spark] def inputNames: Seq[String] =
    trained.forest.header.inputs.toSeq.flatMap(_.names.flatten)

  private def featuresIn(table: ColumnResolver): Features = {
    def lengthOf(column: String) = {
      val element = s"(?i)${Regex.quote(column)}\\[[0-9]+\\]".r.pattern
      Some(inputNames.count(element.matcher(_).matches)).filter(_ > 0).getOrElse {
        refuse(s"""Column "$column" holds ${table(
            column).dataType.simpleString}, but the model was trained on no such column.""")
      }
    }
    Features.of(this, featureColumns, table, lengthOf)
  }

  private def offsets: Option[Offsets] = when(getOffsetCol.nonEmpty)(Offsets(getOffsetCol))

  /** Returns the raw scores of a row that is already [[encoded]]. */
  private[lightgbm_spark] def rawScores(row: Vector, offset: Option[Double] = None): Array[Double] =
    offsets.foldLeft(forest.rawScores(row))((scores, own) => own.added(forest, scores, offset))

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

  /** Returns the SHAP values beside the features as the trees read them, with NaN for categories. */
  private[lightgbm_spark] def explained(dataset: Dataset[_]): DataFrame = {
    val (rows, columns) = scoring(dataset, explains = true)
    rows.select(columns(Output.Shap).as("shap"), columns.orderedValues.as("values"))
  }

  private def shapColumns = new ShapColumns(forest, getFeatureNames().toList)

  /** Returns the rows of a Dataset, and the columns that this model can add to them. */
  private def scoring(dataset: Dataset[_], explains: Boolean): (DataFrame, ScoreColumns) = {
    if (explains) forest.requireShap()
    val (spark, columns) = (dataset.sparkSession, new ColumnResolver(dataset.schema))
    val features = featuresIn(columns)
    val reader = readerOf(features.inputs(columns), features.isInstanceOf[Features.InColumns])
    val device = InferenceDevice.of(getInferenceDevice, spark)
    val broadcast = trained.broadcastIn(spark.sparkContext)
    val scorer = new Scorer(broadcast, getStartIteration, getNumIterations, reader, device)
    // The driver needs no GPU, and would take too long over the SHAP values of many rows.
    val driverRows = if (device.requiresGpu) 0 else if (explains) 10 else 1000
    (Batching.prepared(dataset, driverRows), new ScoreColumns(features, columns, scorer, offsets))
  }

  /** Adds the outputs, leaves and SHAP values that have a name, with `schema`'s metadata. */
  private[lightgbm_spark] def withOutputs(dataset: Dataset[_], schema: StructType)(
      outputs: (String, ScoreColumns => Column)*): DataFrame = {
    if (getShapInteractionsCol.nonEmpty && getInferenceDevice.equalsIgnoreCase("cuda"))
      refuse(
        """A GPU does not compute shapInteractionsCol. Set inferenceDevice to "auto" or "cpu".""")
    val explains =
      Seq(getFeaturesShapCol, getShapByNameCol, getShapInteractionsCol).exists(_.nonEmpty)
    val (rows, columns) = scoring(dataset, explains)
    val plain = outputs ++ Seq[(String, ScoreColumns => Column)](
      getLeafPredictionCol -> (_(Output.Leaves(trained.forest.treeCount))),
      getFeaturesShapCol -> (_(Output.Shap)))
    val all = plain.collect { case (name, output) if name.nonEmpty => name -> output(columns) } ++
      when(getShapByNameCol.nonEmpty)(
        getShapByNameCol -> shapColumns.byName(columns(Output.Shap))) ++
      when(getShapInteractionsCol.nonEmpty)(
        getShapInteractionsCol -> shapColumns.asMatrices(columns(Output.Interactions)))
    // withColumn would replace a column that differs only in letter case, which MLlib lets pass.
    val ignoresCase = !dataset.sparkSession.conf.get("spark.sql.caseSensitive").toBoolean
    for ((name, _) <- all; taken <- dataset.columns.find(_.equalsIgnoreCase(name)) if ignoresCase)
      refuse(s"Column $taken already exists, and the output $name would replace it.")
    all.foldLeft(rows) { case (frame, (name, column)) =>
      frame.withColumn(
        name,
        schema.find(_.name == name).fold(column)(field => column.as(name, field.metadata)))
    }
  }
}

/** The base of the regressor's and the ranker's models, which predict one number for a row. */
private[lightgbm_spark] trait SingleOutputModel[M <: PredictionModel[Vector, M]]
    extends LightGBMModel[M] {
  override def predict(features: Vector): Double = forest.outputs(rawScores(encoded(features)))(0)

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    withOutputs(dataset, transformSchema(dataset.schema))(getPredictionCol -> (_(Output.Value)))
  }
}
