package lightgbm_spark

import lightgbm_spark.params.ClassificationParams
import lightgbm_spark.persistence.{StageReader, StageWriter}
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.training.Fit
import org.apache.spark.ml.classification.{
  ProbabilisticClassificationModel,
  ProbabilisticClassifier
}
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.util.{Identifiable, MLReadable, MLReader, MLWritable, MLWriter}
import org.apache.spark.sql.Dataset

/** Gradient-boosted trees for two or more classes, grown on the device that `deviceType` names. */
class LightGBMClassifier(override val uid: String)
    extends ProbabilisticClassifier[Vector, LightGBMClassifier, LightGBMClassificationModel]
    with ClassificationParams
    with MLWritable {
  def this() = this(Identifiable.randomUID("LightGBMClassifier"))

  override protected def train(dataset: Dataset[_]): LightGBMClassificationModel =
    new LightGBMClassificationModel(uid, Fit.run(this, dataset))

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
  override def numFeatures: Int = trained.forest.width

  override def numClasses: Int = math.max(trained.forest.outputCount, 2)

  override def predictRaw(features: Vector): Vector = {
    val scores = trained.forest.rawScores(features)
    if (trained.forest.isMulticlass) Vectors.dense(scores) else Vectors.dense(-scores(0), scores(0))
  }

  override protected def raw2probabilityInPlace(raw: Vector): Vector =
    if (trained.forest.isMulticlass) Vectors.dense(trained.forest.outputs(raw.toArray))
    else {
      val positive = trained.forest.outputs(Array(raw(1)))(0)
      Vectors.dense(1 - positive, positive)
    }

  override def copy(extra: ParamMap): LightGBMClassificationModel =
    copyValues(new LightGBMClassificationModel(uid, trained), extra).setParent(parent)
}

object LightGBMClassificationModel extends MLReadable[LightGBMClassificationModel] {
  override def read: MLReader[LightGBMClassificationModel] =
    StageReader.model(new LightGBMClassificationModel(_, _))

  override def load(path: String): LightGBMClassificationModel = super.load(path)
}
