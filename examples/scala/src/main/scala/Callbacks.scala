import lightgbm_spark.{BaseTrainParams, FObjTrait, LightGBMDataset, LightGBMDelegate}
import org.slf4j.Logger

/** A custom objective for `setFObj`: a squared error in which too low counts three times. */
class LopsidedError extends FObjTrait {
  override def getGradient(
      scores: Array[Array[Double]],
      rows: LightGBMDataset): (Array[Float], Array[Float]) =
    scores
      .zip(rows.getLabel())
      .map { case (score, label) =>
        val weight = if (score(0) < label) 3f else 1f
        ((weight * (score(0) - label)).toFloat, weight)
      }
      .unzip
}

/** A delegate for `setDelegate`: each round learns a fifth less than the one before. */
class Decay extends LightGBMDelegate {
  override def getLearningRate(
      batch: Int,
      worker: Int,
      round: Int,
      log: Logger,
      params: BaseTrainParams,
      previous: Double): Double =
    if (round == 0) previous else previous * 0.8
}
