package lightgbm_spark

import lightgbm_spark.persistence.NativeModelFile
import lightgbm_spark.scoring.{Classes, TrainedModel}
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.SparkSession

/** All trees of a model, to be read and scored without Spark's Params. It holds no native memory. */
final class LightGBMBooster private[lightgbm_spark] (make: () => TrainedModel)
    extends Serializable {
  private lazy val trained = make()
  private def forest = trained.forest

  def modelStr: Option[String] = Some(getNativeModel())
  def getNativeModel(): String = trained.text

  /** Counted from 0, and -1 without early stopping. */
  def bestIteration: Int = trained.keptIterations.fold(-1)(_ - 1)

  /** As LightGBM counts them: 1 unless it is multiclass. */
  def numClasses: Int = forest.outputCount
  def numFeatures: Int = forest.width
  def numTotalModel: Int = forest.treeCount
  def numModelPerIteration: Int = forest.outputCount
  def numTotalIterations: Int = forest.iterations

  /** @param classification whether a binary model gives a value for each of its two classes */
  def score(
      features: Vector,
      raw: Boolean,
      classification: Boolean,
      disableShapeCheck: Boolean): Array[Double] = {
    val row = forest.coded(if (disableShapeCheck) forest.resized(features) else features)
    (classification, raw) match {
      case (true, true) => Classes.raw(forest, row).toArray
      case (true, false) => Classes.probabilities(forest, Classes.raw(forest, row)).toArray
      case (false, true) => forest.rawScores(row)
      case (false, false) => forest.outputs(forest.rawScores(row))
    }
  }

  def predictLeaf(features: Vector): Array[Double] =
    forest.leaves(forest.coded(features), forest.treeCount)
  def featuresShap(features: Vector): Array[Double] = forest.contributions(forest.coded(features))

  /** @param importanceType `gain`; anything else counts splits */
  def getFeatureImportances(importanceType: String): Array[Double] =
    forest.importances(byGain = importanceType == "gain")

  def saveNativeModel(session: SparkSession, filename: String, overwrite: Boolean): Unit =
    NativeModelFile.write(trained.bytes, filename, overwrite, session)
}

private[lightgbm_spark] object LightGBMBooster {

  /** Made here, so that it holds nothing else and can be serialized. */
  private[lightgbm_spark] def of(trained: TrainedModel): LightGBMBooster =
    new LightGBMBooster(() => trained)
}
