package lightgbm_spark.plan

import scala.annotation.tailrec

import lightgbm_spark.loader.Device

/**
 * Finds the settings that LightGBM would leave unused in a fit, such as `dropRate` without DART.
 * The fit goes on without them, and reports them.
 */
private[plan] object InactiveSettings {

  /** Parameters that act only under a condition, each with the value at which it asks for nothing. */
  private final case class Needs(what: String, isMet: Boolean, neutral: (String, String)*)

  /** The plan without them. One may leave another without effect, so this goes on until none is. */
  @tailrec
  def removed(plan: TrainingPlan): TrainingPlan = {
    val rules = sampling(plan) ++ objectives(plan) ++ evaluation(plan) ++ learners(plan)
    val unused = Parameters.all.flatMap { parameter =>
      parameter.unusedBecause.map(
        (parameter.key, Parameters.Harmless.getOrElse(parameter.key, ""), _))
    }
    val unmet = rules.filterNot(_.isMet).flatMap { rule =>
      rule.neutral.map { case (key, neutral) => (key, neutral, s"it needs ${rule.what}") }
    }
    val found = (unused ++ unmet).flatMap { case (key, neutral, reason) =>
      plan.settings.changedFrom(key, neutral).map((_, neutral, reason))
    }
    found.headOption match {
      case Some((setting, neutral, reason)) =>
        removed(
          plan.copy(
            settings = plan.settings.withValues(Seq(Setting(setting.key, neutral, ""))),
            inactive = plan.inactive :+ (setting.name -> reason)))
      case None => plan.copy(inactive = plan.inactive ++ overruled(plan.settings))
    }
  }

  /** These stay in the settings, since LightGBM still reads them in some of its checks. */
  private def overruled(settings: Settings): Seq[(String, String)] = {
    val isBalanced = Balanced.exists { case (key, all) => settings.changedFrom(key, all).nonEmpty }
    val fraction = settings.changedFrom("bagging_fraction", "1.0").filter(_ => isBalanced)
    val frequency = settings.changedFrom("bagging_freq", "0").filterNot(_ => settings.isBagging)
    fraction.map(_.name -> "posBaggingFraction and negBaggingFraction take its place").toList ++
      frequency.map(_.name -> "it needs baggingFraction below 1")
  }

  private val Balanced = Seq("pos_bagging_fraction" -> "1.0", "neg_bagging_fraction" -> "1.0")

  private def sampling(plan: TrainingPlan): Seq[Needs] = {
    import plan.settings
    val draws = settings.int("bagging_freq").exists(_ > 0)
    Seq(
      Needs("baggingFreq of 1 or more", draws, Balanced :+ "bagging_fraction" -> "1.0": _*),
      Needs("a boosting type without GOSS", !settings.isGoss, Balanced: _*),
      Needs("the binary objective", plan.objective == "binary", Balanced: _*),
      Needs(
        "a ranker with bagging",
        settings.isBagging && plan.columns.query.nonEmpty,
        "bagging_by_query" -> "false"),
      Needs("""boostingType="goss"""", settings.isGoss, "top_rate" -> "0.2", "other_rate" -> "0.1"),
      Needs(
        """boostingType="dart"""",
        settings.isDart,
        "drop_rate" -> "0.1",
        "max_drop" -> "50",
        "skip_drop" -> "0.5",
        "uniform_drop" -> "false",
        "xgboost_dart_mode" -> "false"
      ),
      Needs(
        "boosting or GOSS: a random forest is not shrunk",
        !settings.isForest || settings.isGoss,
        "learning_rate" -> "0.1")
    )
  }

  private def objectives(plan: TrainingPlan): Seq[Needs] = {
    def objective(names: String*)(neutral: (String, String)*) =
      Needs(s"the objective ${names.mkString(" or ")}", names.contains(plan.objective), neutral: _*)
    def loss(names: String*)(neutral: (String, String)*) = {
      val isMet = (plan.metrics ++ Seq(plan.objective).filter(_ => plan.gradients.isEmpty))
        .exists(names.contains)
      Needs(s"the objective or metric ${names.mkString(" or ")}", isMet, neutral: _*)
    }
    Seq(
      Needs(
        "the gradients of a built-in objective, in place of fobj",
        plan.gradients.isEmpty,
        "is_unbalance" -> "false",
        "scale_pos_weight" -> "1.0",
        "pos_bagging_fraction" -> "1.0",
        "neg_bagging_fraction" -> "1.0",
        "bagging_by_query" -> "false",
        "reg_sqrt" -> "false",
        "poisson_max_delta_step" -> "0.7",
        "lambdarank_truncation_level" -> "20",
        "lambdarank_norm" -> "true"
      ),
      objective("binary", "multiclassova")("is_unbalance" -> "false", "scale_pos_weight" -> "1.0"),
      objective("binary", "multiclassova", "lambdarank")("sigmoid" -> "1.0"),
      objective(Objectives.WithRoots: _*)("reg_sqrt" -> "false"),
      objective("poisson")("poisson_max_delta_step" -> "0.7"),
      objective("lambdarank")("lambdarank_truncation_level" -> "20", "lambdarank_norm" -> "true"),
      loss("huber", "quantile")("alpha" -> "0.9"),
      loss("fair")("fair_c" -> "1.0"),
      loss("tweedie")("tweedie_variance_power" -> "1.5"),
      loss("lambdarank", "ndcg")("label_gain" -> "")
    )
  }

  private def evaluation(plan: TrainingPlan): Seq[Needs] = {
    def metric(names: String*)(neutral: (String, String)*) =
      Needs(
        s"the metric ${names.mkString(" or ")}",
        plan.metrics.exists(names.contains),
        neutral: _*)
    val stopping = "early_stopping_round" -> "0"
    Seq(
      Needs("validationIndicatorCol", plan.columns.validation.nonEmpty, stopping),
      Needs("a metric", plan.metrics.nonEmpty, stopping, "is_provide_training_metric" -> "false"),
      Needs(
        "a boosting type that leaves earlier trees alone, as dart does not",
        !plan.settings.isDart,
        stopping),
      Needs(
        "earlyStoppingRound",
        plan.patience.nonEmpty,
        "early_stopping_min_delta" -> "0.0",
        "first_metric_only" -> "false"),
      metric("ndcg", "map")("eval_at" -> "1,2,3,4,5"),
      metric("multi_error")("multi_error_top_k" -> "1"),
      metric("auc_mu")("auc_mu_weights" -> "")
    )
  }

  private def learners(plan: TrainingPlan): Seq[Needs] = {
    import plan.settings
    val method = "monotone_constraints_method" -> "basic"
    val hasCosts = settings.changedFrom("cegb_penalty_split", "0.0").nonEmpty ||
      Seq("lazy", "coupled").exists(kind => settings.list(s"cegb_penalty_feature_$kind").nonEmpty)
    Seq(
      Needs(
        "monotoneConstraints",
        settings.list("monotone_constraints").nonEmpty,
        method,
        "monotone_penalty" -> "0.0"),
      Needs(
        "featureFractionByNode to be 1",
        settings.double("feature_fraction_bynode").forall(_ == 1),
        method),
      Needs(
        """parallelism="voting_parallel"""",
        plan.distribution.parallelism.contains(Parallelism.Voting),
        "top_k" -> "20"),
      Needs("useMissing", settings.isTrue("use_missing"), "zero_as_missing" -> "false"),
      Needs("a cegb penalty", hasCosts, "cegb_tradeoff" -> "1.0"),
      Needs(
        "use_quantized_grad",
        settings.isTrue("use_quantized_grad"),
        "num_grad_quant_bins" -> "4",
        "quant_train_renew_leaf" -> "false",
        "stochastic_rounding" -> "true"
      ),
      Needs(
        """deviceType="gpu" or "cuda"""",
        plan.devices.candidates != List(Device.Cpu),
        "gpu_platform_id" -> "-1",
        "gpu_device_id" -> "-1",
        "gpu_use_dp" -> "false")
    )
  }
}
