package lightgbm_spark.plan

/** Refuses the settings that no device can honour, and those that contradict each other. */
private[plan] object SettingRules {
  def check(plan: TrainingPlan): Unit = {
    refuseUnsupported(plan)
    ValueRules.check(plan)
    refuseContradictions(plan)
    refuseCombinations(plan)
  }

  private def refuseUnsupported(plan: TrainingPlan): Unit =
    for {
      parameter <- Parameters.all
      reason <- parameter.refusal
      setting <- plan.settings.changedFrom(
        parameter.key,
        Parameters.Harmless.getOrElse(parameter.key, null))
    } refuse(s"${setting.origin} cannot be used with ${plan.devices.learnerWords}: $reason.")

  /** LightGBM refuses these too, but only once it has all the rows. */
  private def refuseContradictions(plan: TrainingPlan): Unit = {
    import plan.settings
    import settings.origin
    def contradiction(first: String, second: String, why: String) =
      refuse(s"${origin(first)} contradicts ${origin(second)}: $why. Remove one of them.")
    val objective = s"the objective ${plan.objective}"
    if (settings.isTrue("is_unbalance") &&
      settings.double("scale_pos_weight").exists(weight => (weight - 1).abs > 1e-6))
      contradiction("is_unbalance", "scale_pos_weight", "each sets the weight of the positive rows")
    if (settings.isTrue("force_row_wise") && settings.isTrue("force_col_wise"))
      contradiction("force_row_wise", "force_col_wise", "histograms are built in one way")
    if (settings.isGoss && settings.isBagging)
      contradiction(
        "bagging_fraction",
        if (settings.text("boosting").contains("goss")) "boosting" else "data_sample_strategy",
        "GOSS draws the rows by itself")
    if (settings.list("monotone_constraints").nonEmpty && Objectives.OfQuantiles.contains(
        plan.objective))
      refuse(
        s"${origin("monotone_constraints")} cannot be used with $objective, which sets each " +
          "leaf to a quantile after the tree has been grown.")
    for (classes <- settings.int("num_class") if (classes > 1) != plan.isMulticlass)
      refuse(
        s"${origin("num_class")} contradicts $objective, which has " +
          s"${if (plan.isMulticlass) "a score for each of two classes or more" else "one score"}.")
  }

  private def refuseCombinations(plan: TrainingPlan): Unit = {
    import plan.settings
    val measures = plan.columns.validation.nonEmpty || settings.isTrue("is_provide_training_metric")
    for (_ <- plan.gradients; name <- plan.againstResets
      if measures && !Objectives.Unlinked.contains(plan.objective)) {
      refuse(
        s"With fobj and the objective ${plan.objective}, metrics in every round would restart the random draws of $name. Clear validationIndicatorCol and isProvideTrainingMetric.")
    }
    if (plan.gradients.nonEmpty && settings.isTrue("use_quantized_grad"))
      refuse(
        s"${settings.origin("use_quantized_grad")} cannot be used with fobj: LightGBM would " +
          "quantize its Hessians as those of the built-in objective.")
    val building = Seq(
      "modelString" -> plan.start.trees.nonEmpty,
      "initScoreCol" -> plan.columns.initScore.nonEmpty,
      "numBatches" -> (plan.batches > 1),
      "fobj" -> plan.gradients.nonEmpty
    )
    for ((name, true) <- building if settings.isForest)
      refuse(
        s"$name cannot be used with ${settings.origin("boosting")}: no tree of a random forest builds on scores.")
  }
}
