package lightgbm_spark

/** A custom objective. Each worker calls its own copy in every round, for its own rows. */
trait FObjTrait extends Serializable {

  /**
   * Returns the gradients and the Hessians, class after class: the value for class k and row i is
   * at `k * rows + i`. Weights are not applied to them.
   *
   * @param predictions the raw scores by row and class; a row has one unless the fit is multiclass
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

  /** Returns the weight of each row, which is 1 if `weightCol` is not set. */
  def getWeight(): Array[Float] = weights.fold(labels.map(_ => 1f))(_.clone())

  /** Returns the number of rows in each query of a ranker. A query's rows are adjacent. */
  def getGroup(): Array[Int] = querySizes.clone()
}
