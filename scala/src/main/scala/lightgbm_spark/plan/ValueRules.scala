package lightgbm_spark.plan

/** Refuses values that LightGBM would misread, die of, or refuse only once it has all the rows. */
private[plan] object ValueRules {

  // OpenMP ends the process if it cannot start one.
  private val MostThreads = 1024

  def check(plan: TrainingPlan): Unit = {
    checkEach(plan)
    checkTogether(plan)
  }

  private def checkEach(plan: TrainingPlan): Unit = {
    import plan.settings
    def demand(key: String, expected: String)(allows: String => Boolean): Unit =
      if (!settings.list(key).forall(allows))
        refuse(s"${settings.origin(key)}: it must be $expected.")
    def oneOf(key: String, words: String*): Unit =
      demand(key, s"${words.init.mkString(", ")} or ${words.last}")(words.contains)
    demand("num_iterations", "at least 1")(_.toInt >= 1)
    demand("num_threads", s"$MostThreads at most")(_.toInt <= MostThreads)
    demand("num_class", s"from 1 to ${DataShape.MostClasses}")(count =>
      count.toInt >= 1 && count.toInt <= DataShape.MostClasses)
    demand("monotone_constraints", "made of -1, 0 and 1")(Set("-1", "0", "1"))
    demand("max_bin_by_feature", "made of counts from 2")(_.toInt >= 2)
    demand("eval_at", "made of positions from 1")(_.toInt >= 1)
    // A quantized gradient is a signed byte.
    demand("num_grad_quant_bins", "from 2 to 254")(bins => bins.toInt >= 2 && bins.toInt <= 254)
    oneOf("monotone_constraints_method", "basic", "intermediate", "advanced")
    oneOf("boosting", "gbdt", "gbrt", "dart", "goss", "rf", "random_forest")
    oneOf("data_sample_strategy", "bagging", "goss")
    if (plan.objective == "quantile" && plan.gradients.isEmpty)
      demand("alpha", "below 1 for the objective quantile")(_.toDouble < 1)
  }

  private def checkTogether(plan: TrainingPlan): Unit = {
    import plan.settings
    import settings.origin
    val rates = Seq("top_rate", "other_rate")
    val shares = rates.flatMap(settings.double)
    if (settings.isGoss && (shares.contains(0.0) || shares.sum > 1))
      refuse(s"${rates.map(origin).mkString(" and ")} must be above 0, and add up to 1 at most.")
    val samples = Seq("bagging_fraction", "feature_fraction").flatMap(settings.double).exists(_ < 1)
    if (settings.isForest && !samples && !settings.isGoss)
      refuse(
        s"${origin("boosting")} needs featureFraction below 1, or baggingFraction below 1 with baggingFreq.")
    if (plan.columns.query.isEmpty && plan.metrics.exists(Set("ndcg", "map")))
      refuse(s"${origin("metric")} needs queries, which only LightGBMRanker has.")
  }
}
