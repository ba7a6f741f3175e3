package lightgbm_spark.scoring

import lightgbm_spark.model.Forest
import org.apache.spark.ml.linalg.{Vector, Vectors}

/** Computes a classifier's raw prediction, probabilities and prediction in MLlib's layout. */
private[lightgbm_spark] object ClassifierOutputs {
  def raw(forest: Forest, features: Vector): Vector = {
    val scores = forest.rawScores(features)
    Vectors.dense(if (forest.isMulticlass) scores else Array(-scores(0), scores(0)))
  }

  def probabilities(forest: Forest, raw: Vector): Vector =
    if (forest.isMulticlass) Vectors.dense(forest.outputs(raw.toArray))
    else {
      val positive = forest.outputs(Array(raw(1)))(0)
      Vectors.dense(Array(1 - positive, positive))
    }

  /** Returns the first class with the highest score, or highest probability / threshold. */
  def predicted(forest: => Forest, raw: Vector, thresholds: Option[Array[Double]]): Double =
    thresholds
      .fold(raw) { all =>
        val scaled = probabilities(forest, raw).toArray.zip(all).map { case (share, threshold) =>
          if (share == 0) 0.0 else share / threshold
        }
        Vectors.dense(scaled)
      }
      .argmax
      .toDouble
}
