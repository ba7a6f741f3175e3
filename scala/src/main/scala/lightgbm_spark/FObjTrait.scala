package lightgbm_spark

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
final class LightGBMDataset private[lightgbm_spark] (
    labels: Array[Float],
    weights: Option[Array[Float]],
    querySizes: Array[Int],
    width: Int) {
  def numData(): Int = labels.length
  def numFeature(): Int = width
  def getLabel(): Array[Float] = labels.clone()

  /** All 1 without `weightCol`. */
  def getWeight(): Array[Float] = weights.fold(labels.map(_ => 1f))(_.clone())

  /** The sizes of a ranker's queries, whose rows follow each other. */
  def getGroup(): Array[Int] = querySizes.clone()
}
