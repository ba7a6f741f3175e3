package lightgbm_spark.training

import lightgbm_spark.data.FeatureBins
import lightgbm_spark.loader.Device
import lightgbm_spark.plan.{DataShape, Settings, TrainingPlan}

/** What a device's learner would ignore, get wrong or die of. A reason follows the learner's name. */
private[lightgbm_spark] trait DeviceLimits {

  /** Known before any data is read. */
  def againstSettings(plan: TrainingPlan): Option[String]

  def againstData(plan: TrainingPlan, shape: DataShape, bins: Seq[FeatureBins]): Option[String]

  /** Parameters that the learner needs in order to do all of its work on the device, and without loss. */
  def layout: Seq[(String, String)]

  /** @param neutral each parameter with the value at which it asks for nothing */
  protected def ignored(settings: Settings, neutral: (String, String)*): Option[String] =
    neutral
      .flatMap { case (key, value) => settings.changedFrom(key, value) }
      .headOption
      .map(setting => s"ignores ${setting.origin}")

  protected def over256Bins(plan: TrainingPlan, bins: Seq[FeatureBins]): Option[String] =
    bins.zipWithIndex.collectFirst {
      case (feature, index) if feature.count > 256 =>
        s"takes at most 256 bins a feature, but ${plan.slots.describe(index)} has ${feature.count}"
    }
}

private[lightgbm_spark] object DeviceLimits {
  def of(device: Device): DeviceLimits = device match {
    case Device.Cpu => Cpu
    case Device.OpenCl => OpenCl
    case Device.Cuda => UpstreamCudaLimits
  }

  private object Cpu extends DeviceLimits {
    override def againstSettings(plan: TrainingPlan): Option[String] = None
    override def againstData(
        plan: TrainingPlan,
        shape: DataShape,
        bins: Seq[FeatureBins]): Option[String] = None
    override def layout: Seq[(String, String)] = Nil
  }

  private object OpenCl extends DeviceLimits {
    override def againstSettings(plan: TrainingPlan): Option[String] =
      ignored(
        plan.settings,
        "use_quantized_grad" -> "false",
        "deterministic" -> "false",
        "force_row_wise" -> "false")

    override def againstData(
        plan: TrainingPlan,
        shape: DataShape,
        bins: Seq[FeatureBins]): Option[String] =
      over256Bins(plan, bins)

    // The learner leaves sparsely stored features to the CPU, and the whole fit if all of them are.
    override def layout: Seq[(String, String)] = Seq("is_enable_sparse" -> "false")
  }
}
