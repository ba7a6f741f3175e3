package lightgbm_spark.backend

import lightgbm_spark.config.{Key, Parallelism, Parameters, Setting}
import lightgbm_spark.config.Keys._
import lightgbm_spark.data.block.RowSample
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.loader.{Device, Selection}
import lightgbm_spark.model.Limits
import lightgbm_spark.plan.{DataShape, TrainingPlan}

/** Our own CUDA learner, whose source is in native/. */
private[lightgbm_spark] case object CudaBackend extends Backend(Device.Cuda) {
  override def parallelisms: Seq[Parallelism] = Seq(Parallelism.Rows, Parallelism.Columns)
  override def keepsRowsInDataset: Boolean = false
  override protected def maxRows: Long = Limits.MaxRowsOfAllWorkers
  override protected def maxBins: Int = 65536
  override def isReproducible: Boolean = true
  override def open(input: TrainerInput): Trainer = new CudaTrainer(input)
  override def warmUp(found: Selection): Unit =
    found.library.openInBackground(found.hardware.deviceId)
  override def singleWorkerReason(plan: TrainingPlan): Option[String] = undistributedMetric(plan)
  override def noCheckpointReason(plan: TrainingPlan): Option[String] = None

  /** The library learns of the other workers from its worker handle, not from `tree_learner`. */
  override def fixedKeys: Seq[Key[_]] = Parameters.fixedOnCuda.filter(_.name != TreeLearner.name)

  override protected def unsupportedSetting(plan: TrainingPlan): Option[String] =
    plan.settings.changed(fixedKeys: _*).map("does not support " + _.origin)

  /** Turns bundling off: if two bundled features are non-zero in a row, LightGBM loses one. */
  override def storageSettings: Seq[Setting] =
    Seq(EnableBundle.set(false), IsEnableSparse.set(false))

  override def planner(
      work: Workload,
      storedCells: Long,
      hardware: ClusterHardware): WorkerPlanner =
    new CudaPlanner(work, hardware)

  override def partitionRows(shape: DataShape, workers: Int): Partitioning =
    Partitioning.Ranges.even(shape, workers)

  override def rawSample(plan: TrainingPlan, shape: DataShape): Option[RowSample] =
    Some(RowSample.upTo(ScoreCheck.MaxRows, shape.trainingRows, plan.settings.dataSeed))

  override protected def keepsScoresOnHost(plan: TrainingPlan): Boolean =
    plan.hasCustomObjective || plan.settings.isForest || plan.columns.scores.nonEmpty

  override protected def learnerBytes(work: Workload): Double = 0
}
