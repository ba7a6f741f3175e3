package lightgbm_spark.scoring

import lightgbm_spark.LightGBMBooster
import lightgbm_spark.storage.NativeModelFile
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.SparkSession

/** Implements [[LightGBMBooster]] on the JVM. It calls `make` once, when it first needs trees. */
private[lightgbm_spark] final class ModelBooster(make: () => TrainedModel) extends LightGBMBooster {
  private lazy val trained = make()
  private def forest = trained.forest

  override def getNativeModel(): String = trained.text

  override def bestIteration: Int = trained.keptIterations.fold(-1)(_ - 1)

  override def numClasses: Int = forest.outputCount
  override def numFeatures: Int = forest.width
  override def numTotalModel: Int = forest.treeCount
  override def numTotalIterations: Int = forest.iterations

  override def score(
      features: Vector,
      raw: Boolean,
      classification: Boolean,
      disableShapeCheck: Boolean): Array[Double] = {
    val row = forest.coded(if (disableShapeCheck) forest.resized(features) else features)
    val scores = forest.rawScores(row)
    (classification, raw) match {
      case (true, true) => ClassifierOutputs.raw(forest, scores)
      case (true, false) =>
        ClassifierOutputs.probabilities(forest, ClassifierOutputs.raw(forest, scores))
      case (false, true) => scores
      case (false, false) => forest.outputs(scores)
    }
  }

  override def predictLeaf(features: Vector): Array[Double] =
    forest.leaves(forest.coded(features), forest.treeCount)
  override def featuresShap(features: Vector): Array[Double] =
    forest.contributions(forest.coded(features))

  override def getFeatureImportances(importanceType: String): Array[Double] =
    forest.importances(byGain = importanceType == "gain")

  override def saveNativeModel(session: SparkSession, filename: String, overwrite: Boolean): Unit =
    NativeModelFile.write(trained.bytes, filename, overwrite, session)
}

private[lightgbm_spark] object ModelBooster {

  /** Creates the closure here, so that it captures only the model and can be serialized. */
  def of(trained: TrainedModel): LightGBMBooster = new ModelBooster(() => trained)
}
