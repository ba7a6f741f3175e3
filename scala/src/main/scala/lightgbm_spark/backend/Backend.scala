package lightgbm_spark.backend

import lightgbm_spark.config.{Key, Parallelism, Setting, Settings}
import lightgbm_spark.config.Keys._
import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.data.block.RowSample
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.loader.{Device, LibraryFile, Selection}
import lightgbm_spark.model.Limits
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.when

/** A fit, or one worker's share of it, once the bins of its features have been found. */
private[lightgbm_spark] final case class Workload(
    plan: TrainingPlan,
    shape: DataShape,
    bins: Seq[FeatureBins]) {
  def settings: Settings = plan.settings
  def usedBins: Seq[FeatureBins] = bins.filter(_ != FeatureBins.Unused)
}

/**
 * Answers every question that depends on which tree learner runs a fit. A reason that a method
 * returns completes a sentence that begins with the backend's name, such as "cannot resume DART".
 */
private[lightgbm_spark] abstract class Backend(val device: Device) extends Serializable {
  def name: String = device.learner

  /** Says why this backend cannot run the fit, as far as that is known before a row is read. */
  final def unsupportedReason(plan: TrainingPlan): Option[String] = {
    import plan.distribution.{checkpoints, parallelism, workers}
    def ofParallelism = when(!parallelism.forall(parallelisms.contains)) {
      s"does not support ${plan.settings.origin(TreeLearner)}; " +
        s"it has ${parallelisms.map(_.name).mkString(" and ")}"
    }
    def ofWorkers = for (count <- workers if count > 1; reason <- singleWorkerReason(plan))
      yield s"$reason, and numTasks=$count"
    def ofCheckpoints =
      for (reason <- noCheckpointReason(plan)
        if checkpoints.path.nonEmpty || checkpoints.interval > 0)
        yield s"$reason, so checkpointPath and checkpointInterval would have no effect"
    unsupportedSetting(plan).orElse(ofParallelism).orElse(ofWorkers).orElse(ofCheckpoints)
  }

  /** Says why this backend cannot train on the data, once its bins have been found. */
  def unsupportedReason(work: Workload): Option[String] = {
    def ofRows = when(work.shape.mostRows > maxRows) {
      s"takes at most $maxRows rows, but the input has ${work.shape.mostRows}, which only the " +
        s"${CudaBackend.name} can take"
    }
    def ofBins = work.bins.zipWithIndex.collectFirst {
      case (feature, index) if feature.count > maxBins =>
        s"takes at most $maxBins bins a feature, but ${work.plan.slots.describe(index)} has ${feature.count}"
    }
    ofRows.orElse(ofBins)
  }

  /** The rows of all workers together. LightGBM's own learners count them in 32 bits. */
  protected def maxRows: Long = Limits.MaxRows.toLong
  protected def maxBins: Int
  protected def unsupportedSetting(plan: TrainingPlan): Option[String]
  def singleWorkerReason(plan: TrainingPlan): Option[String]
  def noCheckpointReason(plan: TrainingPlan): Option[String]
  def parallelisms: Seq[Parallelism]
  def canResetParameters: Boolean = true

  /** Lists the parameters for which this backend supports only the default value. */
  def fixedKeys: Seq[Key[_]] = Nil

  /** Returns the settings that make LightGBM store the bins as this backend needs them. */
  def storageSettings: Seq[Setting] = Nil

  /** Returns the settings without which this backend would train this fit wrongly. */
  def corrections(plan: TrainingPlan): Seq[Setting] = Nil

  /** Whether LightGBM's Dataset holds the rows. If so, its layout depends on all columns. */
  def keepsRowsInDataset: Boolean

  /** Whether a worker needs the raw values, so that a shuffle must not replace them by bins. */
  def needsRawValues(plan: TrainingPlan): Boolean = false

  /** Whether the trees are the same for any number of workers and threads. */
  def isReproducible: Boolean = false

  /** Runs on the driver when a fit has chosen this backend. */
  def onChosen(): Unit = ()

  /** Starts on an executor what its worker would otherwise wait for, while the rows are read. */
  def warmUp(found: Selection): Unit = ()

  /** `storedCells` counts the cells of the blocks. */
  def planner(work: Workload, storedCells: Long, hardware: ClusterHardware): WorkerPlanner

  def partitionRows(shape: DataShape, workers: Int): Partitioning

  /**
   * Selects raw rows on which the workers check the finished trees. A backend that does so must
   * give each worker a contiguous range of rows.
   */
  def rawSample(plan: TrainingPlan, shape: DataShape): Option[RowSample] = None

  /** Estimates a worker's native bytes. It errs low, since a high estimate can refuse a fit. */
  final def memoryNeeded(share: Workload): Long = {
    import share.shape.{outputs, trainingRows, validationRows}
    val ofOutput = if (keepsScoresOnHost(share.plan)) 8.0 * outputs else 0
    val ofRow = 4 + 4 * share.plan.columns.weight.size + ofOutput
    val (gradients, pairsOfClasses) = (trainingRows * ofOutput, 16.0 * outputs * outputs)
    ((trainingRows + validationRows) * ofRow + gradients + pairsOfClasses + learnerBytes(
      share)).toLong
  }

  /** Whether the host's memory holds each row's scores and gradients. */
  protected def keepsScoresOnHost(plan: TrainingPlan): Boolean = true

  /** Estimates the host memory of the bins, the histograms and all else the learner keeps. */
  protected def learnerBytes(work: Workload): Double

  /** Readies the learner on a worker, for the calling thread. */
  def open(input: TrainerInput): Trainer

  /** Refuses `auc_mu_weights`, which needs raw scores where LightGBM gives only probabilities. */
  protected def undistributedMetric(plan: TrainingPlan): Option[String] =
    plan.settings.changed(AucMuWeights).map(own => s"cannot apply ${own.origin} on several workers")

}

private[lightgbm_spark] object Backend {
  def of(device: Device, library: LibraryFile): Backend = device match {
    case Device.Cpu => CpuBackend
    case Device.OpenCl => OpenClBackend
    case Device.Cuda => if (library.hasOurLearner) CudaBackend else UpstreamCudaBackend
  }
}
