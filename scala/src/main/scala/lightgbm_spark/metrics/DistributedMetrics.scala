package lightgbm_spark.metrics

import lightgbm_spark.config.Metrics
import lightgbm_spark.loader.binding.Communicator

/**
 * Computes metrics over rows that are split among workers. A metric that is a mean is combined from
 * LightGBM's value on each worker. Others, such as AUC, are computed here from the predictions.
 */
private[lightgbm_spark] final class DistributedMetrics(
    communicator: Communicator,
    names: Seq[String],
    targets: Targets,
    objective: String) {
  import targets.{labels, weight}

  private val kinds = names.map(Metrics.withoutPosition).toArray
  private val weights = kinds.map {
    case "ndcg" | "map" => targets.weightOfQueries
    case "cross_entropy_lambda" => targets.rows.toDouble
    case "gamma_deviance" => 1.0
    case _ => targets.weightedSum(_ => 1)
  }

  /**
   * Returns each metric over all workers, given LightGBM's values for this worker's rows in `own`.
   * `outputs` reads the predictions by class and row. `scores` reads the raw scores likewise, and
   * is given where the predictions would rank the rows differently.
   */
  def of(
      own: Array[Double],
      outputs: () => Array[Array[Double]],
      scores: Option[() => Array[Array[Double]]]): Array[Double] = {
    lazy val predicted = outputs()
    lazy val raw = scores.map(_())
    lazy val curve = RocCurve
      .of(
        raw.getOrElse(predicted)(0),
        row => if (labels(row) > 0) weight(row) else 0,
        row => if (labels(row) > 0) 0 else weight(row))
      .sortedOver(communicator)
    val terms = Array.tabulate(kinds.length) { at =>
      if (weights(at) == 0 || targets.rows == 0) 0.0
      else weights(at) * (if (kinds(at) == "rmse") own(at) * own(at) else own(at))
    }
    val (sums, totals) = communicator.sum(terms ++ weights).splitAt(kinds.length)
    Array.tabulate(kinds.length) { at =>
      kinds(at) match {
        case "auc" => curve.area(communicator).getOrElse(1.0)
        case "average_precision" => curve.averagePrecision(communicator).getOrElse(1.0)
        case "auc_mu" => aucMu(raw.getOrElse(predicted.map(_.map(rawScore))))
        case "r2" => explainedShare(predicted(0))
        case "rmse" => math.sqrt(sums(at) / totals(at))
        case "gamma_deviance" => sums(at)
        case _ => sums(at) / totals(at)
      }
    }
  }

  private def explainedShare(predicted: Array[Double]): Double = {
    val sums =
      communicator.sum(Array(targets.weightedSum(labels(_).toDouble), targets.weightedSum(_ => 1)))
    def squares(from: Int => Double) =
      targets.weightedSum(row => math.pow(labels(row) - from(row), 2))
    val Array(residual, total) =
      communicator.sum(Array(squares(predicted(_)), squares(_ => sums(0) / sums(1)))): @unchecked
    if (total > 1e-35) 1 - residual / total else if (residual < 1e-35) 1 else 0
  }

  /** Recovers a raw score from a probability, up to a constant for each row. */
  private def rawScore(probability: Double): Double = {
    val share = probability max Double.MinPositiveValue min Math.nextDown(1.0)
    math.log(share) - (if (objective == "multiclass") 0 else math.log1p(-share))
  }

  /** Returns the mean, over all pairs of classes, of the AUC of their raw scores' difference. */
  private def aucMu(raw: Array[Array[Double]]): Double = {
    val members =
      Array.range(0, targets.rows).groupBy(labels(_).toInt).withDefaultValue(Array.empty[Int])
    val areas = for (i <- raw.indices; j <- i + 1 until raw.length) yield {
      val rows = members(i) ++ members(j)
      def weightOf(k: Int)(at: Int) = if (labels(rows(at)).toInt == k) weight(rows(at)) else 0.0
      // Rounding restores the ties that were lost when LightGBM turned scores into probabilities.
      val leads = rows.map(row => math.rint((raw(i)(row) - raw(j)(row)) * (1L << 36)))
      RocCurve
        .of(leads, weightOf(i), weightOf(j))
        .sortedOver(communicator)
        .area(communicator)
        .getOrElse(Double.NaN)
    }
    areas.sum / areas.size
  }
}
