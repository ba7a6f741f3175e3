package lightgbm_spark

import org.apache.spark.ml.linalg.Vector
import org.apache.spark.sql.SparkSession

/** All trees of a model, to be read and scored without Spark's Params. It holds no native memory. */
abstract class LightGBMBooster private[lightgbm_spark] extends Serializable {
  def getNativeModel(): String
  def modelStr: Option[String] = Some(getNativeModel())

  /** The iteration that early stopping chose, counted from 0. It is -1 without early stopping. */
  def bestIteration: Int

  /** Returns the number of classes as LightGBM counts them: 1 unless the model is multiclass. */
  def numClasses: Int
  def numFeatures: Int
  def numTotalModel: Int
  def numModelPerIteration: Int = numClasses
  def numTotalIterations: Int

  /** @param classification whether a binary model gives a value for each of its two classes */
  def score(
      features: Vector,
      raw: Boolean,
      classification: Boolean,
      disableShapeCheck: Boolean): Array[Double]
  def predictLeaf(features: Vector): Array[Double]
  def featuresShap(features: Vector): Array[Double]

  /** Sums the gains of each feature's splits for `gain`, and counts them for any other type. */
  def getFeatureImportances(importanceType: String): Array[Double]
  def saveNativeModel(session: SparkSession, filename: String, overwrite: Boolean): Unit
}
