package lightgbm_spark

import lightgbm_spark.metrics.Targets

/** A custom objective. Each worker calls its own copy in every round, for its own rows. */
trait FObjTrait extends Serializable {

  /**
   * @param predictions for each row, the raw score of each class; one unless it is multiclass
   * @return the gradients and the Hessians, class after class: that of class k and row i is at
   *   `k * rows + i`. Weights are not applied to them.
   */
  def getGradient(
      predictions: Array[Array[Double]],
      trainingData: LightGBMDataset): (Array[Float], Array[Float])
}

/** The training rows of one worker, in the order of the predictions. The arrays are copies. */
final class LightGBMDataset private[lightgbm_spark] (targets: Targets, width: Int) {
  def numData(): Int = targets.rows
  def numFeature(): Int = width
  def getLabel(): Array[Float] = targets.labels.clone()

  /** All 1 without `weightCol`. */
  def getWeight(): Array[Float] = Array.tabulate(targets.rows)(targets.weight(_).toFloat)

  /** The sizes of a ranker's queries, whose rows follow each other. */
  def getGroup(): Array[Int] = targets.querySizes.clone()
}
