package lightgbm_spark

import lightgbm_spark.model.{Header, Objectives}
import lightgbm_spark.params.ClassificationParams
import lightgbm_spark.persistence.StageReader
import lightgbm_spark.plan.ColumnResolver
import lightgbm_spark.scoring.{ClassifierOutputs, TrainedModel}
import lightgbm_spark.util.refuse
import org.apache.spark.ml.classification.{
  ProbabilisticClassificationModel,
  ProbabilisticClassifier
}
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util.{Identifiable, MLReadable, MLReader}
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.functions.udf

/** Gradient-boosted trees for two or more classes, grown on the device that `deviceType` names. */
class LightGBMClassifier(override val uid: String)
    extends ProbabilisticClassifier[Vector, LightGBMClassifier, LightGBMClassificationModel]
    with ClassificationParams
    with LightGBMEstimator[LightGBMClassifier, LightGBMClassificationModel] {
  def this() = this(Identifiable.randomUID("LightGBMClassifier"))

  override private[lightgbm_spark] def modelOf(trained: TrainedModel): LightGBMClassificationModel =
    new LightGBMClassificationModel(uid, trained)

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
    with LightGBMModel[LightGBMClassificationModel] {

  /** Spark Connect's ServiceLoader requires this constructor, but never calls it. */
  private[lightgbm_spark] def this() = this("", null)

  override def numClasses: Int = math.max(trained.forest.outputCount, 2)

  /** Returns the number of classes as LightGBM counts them: 1 unless the model is multiclass. */
  def getActualNumClasses: Int = getBoosterNumClasses()

  override def predictRaw(features: Vector): Vector =
    ClassifierOutputs.raw(forest, encoded(features))

  override protected def raw2probabilityInPlace(raw: Vector): Vector =
    ClassifierOutputs.probabilities(forest, raw)

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    val schema = transformSchema(dataset.schema, logging = true)
    val (model, limits) = (scorer(dataset), checkedThresholds)
    // The other outputs are derived from this column, so that the trees are evaluated only once.
    val raw =
      if (getRawPredictionCol.nonEmpty) getRawPredictionCol else Identifiable.randomUID("raw")
    val probability = udf((raw: Vector) => ClassifierOutputs.probabilities(model.forest, raw))
    val prediction = udf((raw: Vector) => ClassifierOutputs.predicted(model.forest, raw, limits))
    val all = withOutputs(dataset, schema)(
      raw -> scored(dataset)(ClassifierOutputs.raw),
      getProbabilityCol -> probability(ColumnResolver.quoted(raw)),
      getPredictionCol -> prediction(ColumnResolver.quoted(raw))
    )
    if (getRawPredictionCol.isEmpty) all.drop(raw) else all
  }

  private[lightgbm_spark] def checkedThresholds: Option[Array[Double]] = {
    for (all <- get(thresholds) if all.length != numClasses)
      refuse(s"thresholds has ${all.length} values, but the model has $numClasses classes.")
    get(thresholds)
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
