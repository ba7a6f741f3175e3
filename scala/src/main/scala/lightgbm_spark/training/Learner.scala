package lightgbm_spark.training

import lightgbm_spark.data.FeatureBins
import lightgbm_spark.loader.{Device, LibraryFile}
import lightgbm_spark.plan.{DataShape, Parameters, Settings, TrainingPlan}

/**
 * A tree learner, with what it would ignore, get wrong or die of. Such a reason completes a
 * sentence that begins with the learner's name.
 */
private[lightgbm_spark] abstract class Learner(val device: Device) extends Serializable {
  def name: String = device.learner

  /** Known before any data is read. */
  def againstSettings(plan: TrainingPlan): Option[String] = None

  def againstData(plan: TrainingPlan, shape: DataShape, bins: Seq[FeatureBins]): Option[String] =
    None

  /** Parameters that it needs in order to do all of its work on the device, and without loss. */
  def layout: Seq[(String, String)] = Nil

  /** @param neutral each parameter with the value at which it asks for nothing */
  protected def changed(settings: Settings, neutral: (String, String)*): Option[String] =
    neutral
      .flatMap { case (key, value) => settings.changedFrom(key, value) }
      .headOption
      .map(_.origin)

  protected def tooManyBins(most: Int, plan: TrainingPlan, bins: Seq[FeatureBins]): Option[String] =
    bins.zipWithIndex.collectFirst {
      case (feature, index) if feature.count > most =>
        s"takes at most $most bins a feature, but ${plan.slots.describe(index)} has " +
          s"${feature.count}"
    }
}

private[lightgbm_spark] object Learner {
  def of(device: Device, library: LibraryFile): Learner = device match {
    case Device.Cpu => Cpu
    case Device.OpenCl => OpenCl
    case Device.Cuda => if (library.builtFor.nonEmpty) Cuda else UpstreamCudaLearner
  }

  case object Cpu extends Learner(Device.Cpu)

  case object OpenCl extends Learner(Device.OpenCl) {
    override def againstSettings(plan: TrainingPlan): Option[String] = {
      val ignored = Seq("use_quantized_grad", "deterministic", "force_row_wise").map(_ -> "false")
      changed(plan.settings, ignored: _*).map("ignores " + _)
    }

    override def againstData(
        plan: TrainingPlan,
        shape: DataShape,
        bins: Seq[FeatureBins]): Option[String] =
      tooManyBins(256, plan, bins)

    // The learner leaves sparsely stored features to the CPU, and the whole fit if all of them are.
    override def layout: Seq[(String, String)] = Seq("is_enable_sparse" -> "false")
  }

  /** Ours, from native/. */
  case object Cuda extends Learner(Device.Cuda) {
    override def againstSettings(plan: TrainingPlan): Option[String] = {
      val refused =
        Parameters.all.flatMap(parameter => parameter.onlyValueOnCuda.map(parameter.key -> _))
      changed(plan.settings, refused: _*).map("does not support " + _)
    }

    override def againstData(
        plan: TrainingPlan,
        shape: DataShape,
        bins: Seq[FeatureBins]): Option[String] =
      tooManyBins(65536, plan, bins)

    // Where two features of a bundle are not zero in one row, one of them is lost.
    override def layout: Seq[(String, String)] =
      Seq("enable_bundle" -> "false", "is_enable_sparse" -> "false")
  }
}
