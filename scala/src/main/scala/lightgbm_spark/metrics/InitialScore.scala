package lightgbm_spark.metrics

import java.lang.Float.{floatToIntBits, intBitsToFloat}

import lightgbm_spark.loader.Team
import lightgbm_spark.plan.{Objectives, TrainingPlan}

/**
 * The score from which LightGBM would start on the rows of all workers, for the objectives whose
 * scores it would otherwise average. Our CUDA learner has its own, in team_objective.cpp.
 */
private[lightgbm_spark] object InitialScore {
  def of(plan: TrainingPlan, team: Team, own: Targets): Option[() => Double] =
    Some(() => compute(plan, team, own)).filter(_ => Objectives.Regression.contains(plan.objective))

  private def compute(plan: TrainingPlan, team: Team, own: Targets): Double = {
    val labels =
      if (!plan.settings.isTrue("reg_sqrt")) own.labels
      else own.labels.map(label => Math.copySign(math.sqrt(label.abs.toDouble).toFloat, label))
    val targets = own.copy(labels = labels)
    lazy val mean = {
      val sums =
        team.sum(Array(targets.weightedSum(labels(_).toDouble), targets.weightedSum(_ => 1)))
      sums(0) / sums(1)
    }
    plan.objective match {
      case "regression_l1" => quantile(team, targets, 0.5)
      case "quantile" => quantile(team, targets, plan.settings.double("alpha").get.toFloat.toDouble)
      case "mape" =>
        val relative =
          Array.tabulate(own.rows)(row => 1 / (labels(row).abs max 1f) * own.weight(row).toFloat)
        quantile(team, targets.copy(weights = Some(relative)), 0.5)
      case "poisson" | "gamma" | "tweedie" => math.log(mean)
      case "cross_entropy" =>
        val share = mean max 1e-15 min 1 - 1e-15
        math.log(share / (1 - share))
      case "cross_entropy_lambda" => math.log(math.expm1(mean))
      case _ => mean
    }
  }

  /** As LightGBM defines it, between the label that the weight reaches and the one before. */
  private def quantile(team: Team, targets: Targets, alpha: Double): Double = {
    val keys = targets.labels.map(label => ordered(floatToIntBits(label + 0f)))
    def all(counts: Int => Boolean) =
      team.sum(Array(targets.weightedSum(row => if (counts(row)) 1 else 0)))(0)
    def extreme(own: Array[Int])(pick: Seq[Double] => Double) =
      Some(team.gather(own.map(_.toDouble)).flatten).filter(_.nonEmpty).map(pick(_).toInt)
    def valueOf(key: Int) = intBitsToFloat(ordered(key)).toDouble

    val total = all(_ => true)
    val descent = (total - 1) * (1 - alpha)
    val limit = if (targets.weights.isEmpty) total - 1 - descent.floor else total * alpha
    val highest = extreme(Array(keys.max))(_.max).get
    // The highest key with no more than the limit below it, a bit at a time.
    val key = highest min (31 to 0 by -1).foldLeft(Int.MinValue) { (found, bit) =>
      val trial = found + (1 << bit)
      if (all(keys(_) < trial) <= limit) trial else found
    }
    val (upper, below) = (valueOf(key), all(keys(_) < key))
    val lower =
      extreme(keys.filter(_ < key).reduceOption(_ max _).toArray)(_.max).fold(upper)(valueOf)
    val result =
      if (targets.weights.isEmpty)
        upper - (upper - lower) * (if (below == limit) descent % 1 else 0)
      else {
        val tied = team
          .gather(keys.indices.filter(keys(_) == key).take(2).map(targets.weight).toArray)
          .flatten
        val isLast = key == highest && tied.size == 1
        if (isLast || limit - below >= tied.head) upper
        else if (tied.head < 1) lower
        else (limit - below) / tied.head * (upper - lower) + lower
      }
    result.toFloat.toDouble
  }

  /** Between the bits of a float and an integer of the same order, either way. */
  private def ordered(bits: Int): Int = if (bits < 0) bits ^ Int.MaxValue else bits
}
