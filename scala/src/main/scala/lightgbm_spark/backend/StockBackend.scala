package lightgbm_spark.backend

import lightgbm_spark.config.{Key, Parallelism, Setting, Settings}
import lightgbm_spark.config.Keys._
import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.loader.Device
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.when

/** A tree learner that LightGBM itself ships. The checks here avoid its faults as of 4.7.0. */
private[lightgbm_spark] abstract class StockBackend(device: Device) extends Backend(device) {
  override def parallelisms: Seq[Parallelism] = Seq(Parallelism.Rows, Parallelism.Voting)
  override def keepsRowsInDataset: Boolean = true
  override def open(input: TrainerInput): Trainer = new StockTrainer(this, input)

  override def singleWorkerReason(plan: TrainingPlan): Option[String] = {
    import plan.settings
    val isVoting = plan.distribution.parallelism.contains(Parallelism.Voting)
    val ignored = Seq[Key[_]](MonotoneMethod) ++ when(!isVoting)(HistogramPoolSize)
    // Workers only estimate a leaf's rows. With min_data_in_leaf=0, an estimate of 0 is fatal.
    val wrong =
      Seq[Key[_]](UseQuantizedGrad, CegbPenaltyLazy, CegbPenaltyCoupled, InteractionConstraints) ++
        when(isVoting)(FeatureFractionByNode) ++ when(settings(MinDataInLeaf) == 0)(MinDataInLeaf)
    settings
      .changed(wrong: _*)
      .map(own => s"gets ${own.origin} wrong on several workers")
      .orElse(settings.changed(ignored: _*).map(own => s"ignores ${own.origin} on several workers"))
      .orElse(undistributedMetric(plan))
      .orElse(when(settings(LinearTree))("grows linear trees on one worker only"))
  }

  /** LightGBM has no way to read or set DART's tree weights, or the biases of positions. */
  override def noCheckpointReason(plan: TrainingPlan): Option[String] =
    when(plan.settings.isDart)("cannot resume DART")
      .orElse(when(plan.columns.position.nonEmpty)("cannot resume a fit with positionCol"))
      .orElse(when(plan.settings(LinearTree))("cannot resume linear trees"))

  override def planner(
      work: Workload,
      storedCells: Long,
      hardware: ClusterHardware): WorkerPlanner =
    new WorkerPlanner {
      override def usefulWorkers(available: Int, avoidsShuffle: Boolean): Int =
        ((storedCells >> 28) + 1 min available.toLong).toInt
      override def parallelism(workers: Int): (Parallelism, String) =
        (Parallelism.Rows, "only cuda splits columns")
      override def shortage(workers: Int): Option[Shortage] = None
    }

  override def partitionRows(shape: DataShape, workers: Int): Partitioning =
    Partitioning.RoundRobin(shape, workers)

  override protected def learnerBytes(work: Workload): Double =
    (work.shape.trainingRows + work.shape.validationRows) * work.usedBins.map(cellBytes).sum +
      20.0 * work.shape.trainingRows + histogramBytes(work.settings, work.usedBins)

  protected def cellBytes(feature: FeatureBins): Double =
    if (feature.count <= 16) 0.5 else if (feature.count <= 256) 1.0 else 2.0

  protected def histogramBytes(settings: Settings, bins: Seq[FeatureBins]): Double = {
    val all = 16.0 * bins.map(_.count.toLong).sum * settings(NumLeaves)
    if (settings(HistogramPoolSize) > 0) all min settings(HistogramPoolSize) * (1 << 20) else all
  }

  /** With weighted `mape`, column-wise histograms wrongly give all rows the first's Hessian. */
  protected def needsRowWise(plan: TrainingPlan): Boolean =
    plan.objective == "mape" && plan.columns.weight.nonEmpty
}

/** LightGBM's CPU learner, for `deviceType="cpu"`. */
private[lightgbm_spark] case object CpuBackend extends StockBackend(Device.Cpu) {
  override protected def unsupportedSetting(plan: TrainingPlan): Option[String] = None
  override protected def maxBins: Int = Int.MaxValue
  override def needsRawValues(plan: TrainingPlan): Boolean = plan.settings(LinearTree)

  override def open(input: TrainerInput): Trainer =
    if (needsRawValues(input.plan)) new LinearTrainer(input) else super.open(input)

  override def corrections(plan: TrainingPlan): Seq[Setting] =
    if (needsRowWise(plan)) Seq(ForceRowWise.set(true), ForceColWise.set(false)) else Nil

  /**
   * Adds the row-wise copy of the bins that the learner times, unless `force_col_wise` is set. For
   * linear trees it adds the raw values, as doubles while they are loaded.
   */
  override protected def learnerBytes(work: Workload): Double =
    super.learnerBytes(work) +
      (if (needsRawValues(work.plan)) 8.0 * work.shape.trainingRows * work.shape.width else 0) +
      (if (work.settings(ForceColWise)) 0
       else work.shape.trainingRows * work.usedBins.map(cellBytes).sum)

  override protected def cellBytes(feature: FeatureBins): Double =
    super.cellBytes(feature) min 2 * feature.storedShare
}

/** LightGBM's OpenCL learner, for `deviceType="gpu"`. */
private[lightgbm_spark] case object OpenClBackend extends StockBackend(Device.OpenCl) {
  override def fixedKeys: Seq[Key[_]] = Seq(UseQuantizedGrad, Deterministic, ForceRowWise)

  override protected def unsupportedSetting(plan: TrainingPlan): Option[String] =
    plan.settings
      .changed(fixedKeys: _*)
      .map("ignores " + _.origin)
      .orElse(plan.settings.changed(LinearTree).map("does not support " + _.origin))
      .orElse(when(needsRowWise(plan))("gets mape wrong with weightCol"))

  override protected def maxBins: Int = 256

  /**
   * Turns sparse storage off, since this learner leaves sparse features to the CPU, and the whole
   * fit if all features are sparse.
   */
  override def storageSettings: Seq[Setting] = Seq(IsEnableSparse.set(false))
}
