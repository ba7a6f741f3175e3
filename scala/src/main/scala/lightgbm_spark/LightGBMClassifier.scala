package lightgbm_spark

import lightgbm_spark.model.{Header, Objectives}
import lightgbm_spark.params.{ClassificationParams, ClassificationParamsRecord, LabelParams}
import lightgbm_spark.persistence.StageReader
import lightgbm_spark.features.{ColumnResolver, Features}
import lightgbm_spark.plan.InputColumns
import lightgbm_spark.scoring.{ClassifierOutputs, Output, TrainedModel}
import lightgbm_spark.util.{refuse, when}
import org.apache.spark.ml.attribute.NominalAttribute
import org.apache.spark.ml.classification.{
  ProbabilisticClassificationModel,
  ProbabilisticClassifier
}
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util.{Identifiable, MLReadable, MLReader}
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.functions.{element_at, typedLit}
import org.apache.spark.sql.types.{StringType, StructType}

/** Gradient-boosted trees for two or more classes, grown on the device that `deviceType` names. */
class LightGBMClassifier(override val uid: String)
    extends ProbabilisticClassifier[Vector, LightGBMClassifier, LightGBMClassificationModel]
    with ClassificationParams
    with LightGBMEstimator[LightGBMClassifier, LightGBMClassificationModel] {
  def this() = this(Identifiable.randomUID("LightGBMClassifier"))

  override private[lightgbm_spark] def modelOf(trained: TrainedModel): LightGBMClassificationModel =
    new LightGBMClassificationModel(uid, trained)

  override def transformSchema(schema: StructType): StructType = {
    val hasOutput = getPredictedLabelCol.nonEmpty && InputColumns.hasStringLabels(
      this,
      new ColumnResolver(schema))
    Features.withColumns(
      super.transformSchema(schema),
      when(hasOutput)(getPredictedLabelCol -> StringType).toList)
  }

  override def copy(extra: ParamMap): LightGBMClassifier = defaultCopy(extra)
}

object LightGBMClassifier extends MLReadable[LightGBMClassifier] {
  override def read: MLReader[LightGBMClassifier] = StageReader.estimator(new LightGBMClassifier(_))

  override def load(path: String): LightGBMClassifier = super.load(path)
}

/** A fitted classifier. A binary model gives raw scores [-s, s] and probabilities [1 - p, p]. */
class LightGBMClassificationModel private[lightgbm_spark] (
    override val uid: String,
    override private[lightgbm_spark] val trained: TrainedModel)
    extends ProbabilisticClassificationModel[Vector, LightGBMClassificationModel]
    with LightGBMModel[LightGBMClassificationModel]
    with LabelParams
    with ClassificationParamsRecord {

  /** Spark Connect's ServiceLoader requires this constructor, but never calls it. */
  private[lightgbm_spark] def this() = this("", null)

  override def numClasses: Int = ClassifierOutputs.classes(trained.forest)

  /** Returns the number of classes as LightGBM counts them: 1 unless the model is multiclass. */
  def getActualNumClasses: Int = getBoosterNumClasses()

  /** Returns the classes in sorted order if the labels were strings, and otherwise nothing. */
  def getLabels(): Array[String] = trained.forest.header.labels.toArray

  /** With string labels, the prediction's metadata lists them, as that of an indexer would. */
  override def transformSchema(schema: StructType): StructType =
    if (getLabels().isEmpty) super.transformSchema(schema)
    else {
      val classes = NominalAttribute.defaultAttr.withName(getPredictionCol).withValues(getLabels())
      val fields = super.transformSchema(schema).map { field =>
        if (field.name == getPredictionCol) classes.toStructField() else field
      }
      Features.withColumns(
        StructType(fields),
        when(labelOutput.nonEmpty)(labelOutput -> StringType).toList)
    }

  private def labelOutput = if (getLabels().isEmpty) "" else getPredictedLabelCol

  override def predictRaw(features: Vector): Vector =
    Vectors.dense(ClassifierOutputs.raw(trained.forest, rawScores(encoded(features))))

  override protected def raw2probabilityInPlace(raw: Vector): Vector =
    Vectors.dense(ClassifierOutputs.probabilities(forest, raw.toArray))

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    val predicted = Output.PredictedClass(checkedThresholds)
    // The model may have more classes than its labels showed.
    def labels = typedLit(getLabels().padTo(numClasses, null))
    withOutputs(dataset, transformSchema(dataset.schema, logging = true))(
      getRawPredictionCol -> (_(Output.Raw)),
      getProbabilityCol -> (_(Output.Probabilities)),
      getPredictionCol -> (_(predicted)),
      labelOutput -> (columns => element_at(labels, columns(predicted).cast("int") + 1))
    )
  }

  private[lightgbm_spark] def checkedThresholds: Option[Seq[Double]] = {
    for (all <- get(thresholds) if all.length != numClasses)
      refuse(s"thresholds has ${all.length} values, but the model has $numClasses classes.")
    get(thresholds).map(_.toList)
  }

  override def copy(extra: ParamMap): LightGBMClassificationModel =
    copyValues(new LightGBMClassificationModel(uid, trained), ownOf(extra)).setParent(parent)
}

object LightGBMClassificationModel extends ModelCompanion[LightGBMClassificationModel] {
  override def load(path: String): LightGBMClassificationModel = super.load(path)

  override def loadNativeModelFromString(model: String): LightGBMClassificationModel =
    super.loadNativeModelFromString(model)

  override def loadNativeModelFromFile(filename: String): LightGBMClassificationModel =
    super.loadNativeModelFromFile(filename)

  override private[lightgbm_spark] def create(
      uid: String,
      trained: TrainedModel): LightGBMClassificationModel =
    new LightGBMClassificationModel(uid, trained)

  override private[lightgbm_spark] def suits(model: Header): Boolean =
    (Objectives.Classification :+ "custom").contains(model.objective.head)
}
