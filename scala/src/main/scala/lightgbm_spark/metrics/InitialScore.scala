package lightgbm_spark.metrics

import java.lang.Float.{floatToIntBits, intBitsToFloat}

import lightgbm_spark.config.Keys
import lightgbm_spark.loader.binding.Communicator
import lightgbm_spark.model.Objectives
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.util.when

/**
 * Computes the initial score over all workers' rows, for the objectives where LightGBM would only
 * average the workers' own. Our CUDA learner does this itself, in distributed_objective.cpp.
 */
private[lightgbm_spark] object InitialScore {
  def of(plan: TrainingPlan, communicator: Communicator, own: Targets): Option[() => Double] =
    when(Objectives.Regression.contains(plan.objective))(() => compute(plan, communicator, own))

  private def compute(plan: TrainingPlan, communicator: Communicator, own: Targets): Double = {
    val labels =
      if (!plan.settings(Keys.RegSqrt)) own.labels
      else own.labels.map(label => Math.copySign(math.sqrt(label.abs.toDouble).toFloat, label))
    val targets = own.copy(labels = labels)
    lazy val mean = {
      val sums =
        communicator.sum(
          Array(targets.weightedSum(labels(_).toDouble), targets.weightedSum(_ => 1)))
      sums(0) / sums(1)
    }
    plan.objective match {
      case "regression_l1" => quantile(communicator, targets, 0.5)
      case "quantile" => quantile(communicator, targets, plan.settings(Keys.Alpha).toFloat.toDouble)
      case "mape" =>
        val relative =
          Array.tabulate(own.rows)(row => 1 / (labels(row).abs max 1f) * own.weight(row).toFloat)
        quantile(communicator, targets.copy(weights = Some(relative)), 0.5)
      case "poisson" | "gamma" | "tweedie" => math.log(mean)
      case "cross_entropy" =>
        val share = mean max 1e-15 min 1 - 1e-15
        math.log(share / (1 - share))
      case "cross_entropy_lambda" => math.log(math.expm1(mean))
      case _ => mean
    }
  }

  /** Computes LightGBM's quantile, which interpolates between two neighbouring labels. */
  private def quantile(communicator: Communicator, targets: Targets, alpha: Double): Double = {
    val keys = targets.labels.map(label => ordered(floatToIntBits(label + 0f)))
    def all(counts: Int => Boolean) =
      communicator.sum(Array(targets.weightedSum(row => if (counts(row)) 1 else 0)))(0)
    def extreme(own: Array[Int])(pick: Seq[Double] => Double) =
      Some(communicator.allGather(own.map(_.toDouble)).flatten)
        .filter(_.nonEmpty)
        .map(pick(_).toInt)
    def valueOf(key: Int) = intBitsToFloat(ordered(key)).toDouble

    val total = all(_ => true)
    val descent = (total - 1) * (1 - alpha)
    val limit = if (targets.weights.isEmpty) total - 1 - descent.floor else total * alpha
    val highest = extreme(Array(keys.max))(_.max).get
    // This finds, bit by bit, the highest key that has at most `limit` of weight below it.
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
        val tied = communicator
          .allGather(keys.indices.filter(keys(_) == key).take(2).map(targets.weight).toArray)
          .flatten
        val isLast = key == highest && tied.size == 1
        if (isLast || limit - below >= tied.head) upper
        else if (tied.head < 1) lower
        else (limit - below) / tied.head * (upper - lower) + lower
      }
    result.toFloat.toDouble
  }

  /** Maps a float's bits to an integer that sorts as the float does. It is its own inverse. */
  private def ordered(bits: Int): Int = if (bits < 0) bits ^ Int.MaxValue else bits
}
