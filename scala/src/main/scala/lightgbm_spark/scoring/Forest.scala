package lightgbm_spark.scoring

import lightgbm_spark.data.loop
import org.apache.spark.ml.linalg.Vector

/**
 * A model that the JVM can score by itself, so that scoring needs no native library and no lock.
 *
 * @param objective the words of the model's objective line, such as `binary sigmoid:1`
 * @param trees iteration after iteration, one for each output
 */
private[lightgbm_spark] final class Forest(
    val width: Int,
    val outputCount: Int,
    objective: Seq[String],
    isAveraged: Boolean,
    trees: Array[Tree]) {
  private val walk = new Walk(trees)
  private val divisor = if (isAveraged) (trees.length / outputCount).toDouble else 1.0
  private val isSoftmax = objective.head == "multiclass"

  private val link: Double => Double = objective.head match {
    case "binary" | "multiclassova" | "cross_entropy" =>
      val slope =
        objective.find(_.startsWith("sigmoid:")).fold(1.0)(_.stripPrefix("sigmoid:").toDouble)
      score => 1 / (1 + math.exp(-slope * score))
    case "cross_entropy_lambda" => score => math.log1p(math.exp(score))
    case "poisson" | "gamma" | "tweedie" => math.exp
    case _ if objective.contains("sqrt") => score => score * math.abs(score)
    case _ => score => score
  }

  def isMulticlass: Boolean = outputCount > 1

  /** What LightGBM predicts with `raw_score`: the sum of the trees, in a random forest too. */
  def rawScores(row: Vector): Array[Double] = {
    if (row == null) throw new IllegalArgumentException("The features of a row are null.")
    if (row.size != width) {
      throw new IllegalArgumentException(
        s"The model was trained on $width features, but a row has ${row.size}.")
    }
    walk.scoresOf(row, outputCount)
  }

  /** What LightGBM predicts by default, from the raw scores. */
  def outputs(rawScores: Array[Double]): Array[Double] =
    if (!isSoftmax) {
      val linked = new Array[Double](rawScores.length)
      loop(linked.length)(k => linked(k) = link(rawScores(k) / divisor))
      linked
    } else {
      val top = rawScores.reduce(math.max(_, _))
      val powers = rawScores.map(score => math.exp((score - top) / divisor))
      val sum = powers.sum
      powers.map(_ / sum)
    }

  def predict(row: Vector): Double = outputs(rawScores(row))(0)
}
