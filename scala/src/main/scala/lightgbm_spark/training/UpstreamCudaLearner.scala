package lightgbm_spark.training

import lightgbm_spark.data.FeatureBins
import lightgbm_spark.loader.Device
import lightgbm_spark.plan.{DataShape, TrainingPlan}

/** The guards around LightGBM's own CUDA learner, as of 4.7.0. Several of its faults kill the JVM. */
private[lightgbm_spark] case object UpstreamCudaLearner extends Learner(Device.Cuda) {
  override def name: String = s"upstream ${device.learner}"

  // The histogram kernel divides 504 threads by the columns of a partition of at most 6144 bins.
  private val KernelThreads = 504
  private val PartitionBins = 6144

  override def againstSettings(plan: TrainingPlan): Option[String] = {
    import plan.settings
    val limits = Seq("max_depth", "max_delta_step").filter(settings.double(_).exists(_ > 0))
    val monotone = Seq("monotone_constraints").filter(settings.list(_).exists(_ != "0"))
    val neutral = (limits ++ monotone).map(_ -> "") ++ Seq(
      "feature_contri" -> "",
      "cegb_penalty_split" -> "0.0",
      "cegb_penalty_feature_lazy" -> "",
      "cegb_penalty_feature_coupled" -> "",
      "min_data_per_group" -> "100",
      "histogram_pool_size" -> "-1.0",
      "force_col_wise" -> "false",
      "deterministic" -> "false",
      "gpu_platform_id" -> "-1"
    )
    val interacts = settings.text("interaction_constraints").nonEmpty
    val samplesFeatures = settings.double("feature_fraction").exists(_ < 1)
    val faults = Seq(
      plan.gradients.nonEmpty -> "crashes with fobj",
      settings.isGoss -> "fails with GOSS",
      settings.isTrue("use_quantized_grad") -> "overruns its buffers with use_quantized_grad",
      (interacts && samplesFeatures) -> "ignores featureFraction beside interaction_constraints",
      (interacts && plan.slots.categorical.nonEmpty) ->
        "gets interaction_constraints wrong beside categorical features"
    )
    changed(settings, neutral: _*)
      .map("ignores " + _)
      .orElse(faults.collectFirst { case (true, fault) => fault })
  }

  override def againstData(
      plan: TrainingPlan,
      shape: DataShape,
      bins: Seq[FeatureBins]): Option[String] =
    tooManyBins(256, plan, bins)
      .orElse(manyNarrowFeatures(bins))
      .orElse(categoryPastBitset(plan, bins))
      .orElse(misroutedNaNs(plan, shape, bins))

  override def againstWorkers(plan: TrainingPlan): Option[String] = Some(
    "trains on one worker only")

  override def layout: Seq[(String, String)] = Learner.Cuda.layout

  private def manyNarrowFeatures(bins: Seq[FeatureBins]): Option[String] = {
    val narrowest = bins.map(_.count - 1).filter(_ > 0).sorted.take(KernelThreads + 1)
    if (narrowest.size <= KernelThreads || narrowest.sum > PartitionBins) None
    else Some(s"divides by zero on more than $KernelThreads features with few distinct values")
  }

  /** The bitset of a split is one word short when the largest category starts a word. */
  private def categoryPastBitset(plan: TrainingPlan, bins: Seq[FeatureBins]): Option[String] = {
    val largest = bins.zipWithIndex.collect { case (feature: FeatureBins.Categorical, index) =>
      (feature.categories.max, index)
    }
    largest.sorted.lastOption.collect {
      case (category, index) if category > 0 && category % 32 == 0 =>
        s"writes out of bounds when the largest category is a multiple of 32, as $category of " +
          s"${plan.slots.describe(index)} is"
    }
  }

  /** The kernel that scores rows which did not grow the tree sends NaN to the wrong side. */
  private def misroutedNaNs(
      plan: TrainingPlan,
      shape: DataShape,
      bins: Seq[FeatureBins]): Option[String] = {
    val uses = Seq(
      plan.settings.isBagging -> "bagging",
      plan.settings.isDart -> "dart",
      plan.settings.isForest -> "a random forest",
      (shape.validationRows > 0) -> "validation rows"
    )
    val index =
      bins.indexWhere(feature => feature.hasNaNs && feature.isInstanceOf[FeatureBins.Numeric])
    uses.collectFirst {
      case (true, use) if index >= 0 =>
        s"scores NaN wrongly with $use, and ${plan.slots.describe(index)} has NaNs"
    }
  }
}
