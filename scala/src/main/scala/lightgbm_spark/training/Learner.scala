package lightgbm_spark.training

import lightgbm_spark.data.FeatureBins
import lightgbm_spark.loader.{Device, LibraryFile}
import lightgbm_spark.plan.{DataShape, Parallelism, Parameters, Settings, TrainingPlan}

/**
 * A tree learner, with what it would ignore, get wrong or die of. Such a reason completes a
 * sentence that begins with the learner's name.
 */
private[lightgbm_spark] abstract class Learner(val device: Device) extends Serializable {
  def name: String = device.learner

  /** All that is known before any data is read. */
  final def against(plan: TrainingPlan): Option[String] = {
    import plan.distribution.{checkpoints, parallelism, workers}
    def ofSplit = parallelism.filterNot(splits.contains).map { _ =>
      s"does not support ${plan.settings.origin("tree_learner")}; " +
        s"it has ${splits.map(_.name).mkString(" and ")}"
    }
    def ofWorkers = for (count <- workers if count > 1; limit <- againstWorkers(plan))
      yield s"$limit, and numTasks=$count"
    def ofCheckpoints = againstCheckpoints(plan)
      .filter(_ => checkpoints.path.nonEmpty || checkpoints.interval > 0)
      .map(limit => s"$limit, so checkpointPath and checkpointInterval would have no effect")
    againstSettings(plan).orElse(ofSplit).orElse(ofWorkers).orElse(ofCheckpoints)
  }

  /** The parameters of which it honours just one value. */
  def onlyValues: Seq[(String, String)] = Nil

  def againstSettings(plan: TrainingPlan): Option[String] = None

  /** Why this fit needs a single worker. */
  def againstWorkers(plan: TrainingPlan): Option[String] = {
    val isByRows = !plan.distribution.parallelism.contains(Parallelism.Voting)
    val ignored = Seq("monotone_constraints_method" -> "basic") ++ Seq(
      "histogram_pool_size" -> "-1.0").filter(_ => isByRows)
    val wrong = Seq(
      "use_quantized_grad" -> "false",
      "cegb_penalty_feature_lazy" -> "",
      "cegb_penalty_feature_coupled" -> "",
      "interaction_constraints" -> "") ++ Seq("feature_fraction_bynode" -> "1.0").filter(_ =>
      !isByRows) ++
      // The workers only estimate a leaf's rows, and LightGBM fails where that gives none.
      Seq("min_data_in_leaf" -> "1").filter(_ => plan.settings.int("min_data_in_leaf").contains(0))
    changed(plan.settings, wrong: _*)
      .map(origin => s"gets $origin wrong on several workers")
      .orElse(changed(plan.settings, ignored: _*).map(origin =>
        s"ignores $origin on several workers"))
      .orElse(againstSplitMetrics(plan))
  }

  /** LightGBM keeps DART's weights where nothing can read or set them. */
  def againstCheckpoints(plan: TrainingPlan): Option[String] =
    Some("cannot resume DART").filter(_ => plan.settings.isDart)

  def splits: Seq[Parallelism] = Seq(Parallelism.Rows, Parallelism.Voting)

  /** It needs raw scores, and LightGBM hands out only probabilities. */
  protected def againstSplitMetrics(plan: TrainingPlan): Option[String] =
    changed(plan.settings, "auc_mu_weights" -> "").map(origin =>
      s"cannot apply $origin on several workers")

  def againstData(plan: TrainingPlan, shape: DataShape, bins: Seq[FeatureBins]): Option[String] =
    None

  /** Parameters that it needs in order to do all of its work on the device, and without loss. */
  def layout: Seq[(String, String)] = Nil

  /** Parameters without which it would get this fit wrong. */
  def corrections(plan: TrainingPlan): Seq[(String, String)] = Nil

  /**
   * Histograms by columns take the first row's Hessian for all rows in `mape`, whatever the
   * weights.
   */
  protected def needsRowWise(plan: TrainingPlan): Boolean =
    plan.objective == "mape" && plan.columns.weight.nonEmpty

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

  case object Cpu extends Learner(Device.Cpu) {
    override def corrections(plan: TrainingPlan): Seq[(String, String)] =
      if (needsRowWise(plan)) Seq("force_row_wise" -> "true", "force_col_wise" -> "false") else Nil
  }

  case object OpenCl extends Learner(Device.OpenCl) {
    override def onlyValues: Seq[(String, String)] =
      Seq("use_quantized_grad", "deterministic", "force_row_wise").map(_ -> "false")

    override def againstSettings(plan: TrainingPlan): Option[String] =
      changed(plan.settings, onlyValues: _*)
        .map("ignores " + _)
        .orElse(if (needsRowWise(plan)) Some("gets mape wrong with weightCol") else None)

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
    override def onlyValues: Seq[(String, String)] =
      Parameters.all
        .filter(_.key != "tree_learner")
        .flatMap(parameter => parameter.onlyValueOnCuda.map(parameter.key -> _))

    override def againstSettings(plan: TrainingPlan): Option[String] =
      changed(plan.settings, onlyValues: _*).map("does not support " + _)

    override def againstWorkers(plan: TrainingPlan): Option[String] = againstSplitMetrics(plan)

    override def againstCheckpoints(plan: TrainingPlan): Option[String] = None

    // The library takes these through LGBM_SparkSetTeam, and not as its tree_learner.
    override def splits: Seq[Parallelism] = Seq(Parallelism.Rows, Parallelism.Columns)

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
