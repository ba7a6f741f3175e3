package lightgbm_spark

import lightgbm_spark.connect.ModelCalls
import lightgbm_spark.data.quoted
import lightgbm_spark.params.ClassificationParams
import lightgbm_spark.persistence.{StageReader, StageWriter}
import lightgbm_spark.plan.{Features, Objectives, refuse}
import lightgbm_spark.scoring.{Classes, Header, TrainedModel}

import org.apache.spark.ml.classification.{
  ProbabilisticClassificationModel,
  ProbabilisticClassifier
}
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util.{Identifiable, MLReadable, MLReader, MLWritable, MLWriter}
import org.apache.spark.sql.functions.udf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.{DataFrame, Dataset}

/** Gradient-boosted trees for two or more classes, grown on the device that `deviceType` names. */
class LightGBMClassifier(override val uid: String)
    extends ProbabilisticClassifier[Vector, LightGBMClassifier, LightGBMClassificationModel]
    with ClassificationParams
    with LightGBMEstimator[LightGBMClassificationModel]
    with MLWritable {
  def this() = this(Identifiable.randomUID("LightGBMClassifier"))

  override protected def train(dataset: Dataset[_]): LightGBMClassificationModel =
    fitAlone(dataset)

  /** The input is read once, and binned once for all maps that ask for the same bins. */
  override def fit(
      dataset: Dataset[_],
      paramMaps: Seq[ParamMap]): Seq[LightGBMClassificationModel] = fitEach(dataset, paramMaps)

  override private[lightgbm_spark] def modelOf(trained: TrainedModel): LightGBMClassificationModel =
    new LightGBMClassificationModel(uid, trained)

  override def transformSchema(schema: StructType): StructType =
    Features.transformSchema(this, schema)(super.transformSchema)

  override def copy(extra: ParamMap): LightGBMClassifier = defaultCopy(extra)

  override def write: MLWriter = new StageWriter(this, None)
}

object LightGBMClassifier extends MLReadable[LightGBMClassifier] {
  override def read: MLReader[LightGBMClassifier] = StageReader.estimator(new LightGBMClassifier(_))

  override def load(path: String): LightGBMClassifier = super.load(path)
}

/**
 * With a binary objective, a score s is the raw prediction [-s, s] and the probabilities [1 - p,
 * p].
 */
class LightGBMClassificationModel private[lightgbm_spark] (
    override val uid: String,
    override private[lightgbm_spark] val trained: TrainedModel)
    extends ProbabilisticClassificationModel[Vector, LightGBMClassificationModel]
    with LightGBMModel {

  /** For the ServiceLoader of Spark Connect, which demands it and never calls it. */
  private[lightgbm_spark] def this() = this("", null)

  override def numFeatures: Int = trained.forest.width

  override def numClasses: Int = math.max(trained.forest.outputCount, 2)

  /** As LightGBM counts them: 1 unless it is multiclass. */
  def getActualNumClasses: Int = getBoosterNumClasses()

  override def predictRaw(features: Vector): Vector = Classes.raw(forest, fitted(features))

  override protected def raw2probabilityInPlace(raw: Vector): Vector =
    Classes.probabilities(forest, raw)

  override def transformSchema(schema: StructType): StructType =
    Features.transformSchema(this, schema)(super.transformSchema)

  override def transform(dataset: Dataset[_]): DataFrame = ModelCalls.answerOr(this, dataset) {
    val schema = transformSchema(dataset.schema, logging = true)
    val (model, limits) = (scorer(dataset), checkedThresholds)
    // The other outputs follow from this column, and so the trees are walked once.
    val raw = Some(getRawPredictionCol).filter(_.nonEmpty).getOrElse(Identifiable.randomUID("raw"))
    val probability = udf((raw: Vector) => Classes.probabilities(model.forest, raw))
    val prediction = udf((raw: Vector) => Classes.predicted(model.forest, raw, limits))
    val all = withOutputs(dataset, schema)(
      raw -> scored(dataset)(Classes.raw),
      getProbabilityCol -> probability(quoted(raw)),
      getPredictionCol -> prediction(quoted(raw))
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
