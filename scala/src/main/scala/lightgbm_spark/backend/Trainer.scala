package lightgbm_spark.backend

import lightgbm_spark.checkpoint.Checkpoint
import lightgbm_spark.cluster.ExecutorEnv
import lightgbm_spark.config.{Keys, Setting, Settings}
import lightgbm_spark.data.block.{Cells, SampledRows}
import lightgbm_spark.loader.binding._
import lightgbm_spark.metrics.Targets
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.{Resources, when}

/** What a [[Trainer]] works with. `owned` closes its native resources when the task ends. */
private[lightgbm_spark] final case class TrainerInput(
    plan: TrainingPlan,
    shape: DataShape,
    attempt: AttemptInput,
    executor: ExecutorEnv,
    communicator: Communicator,
    owned: Resources)

/** Runs a backend on one worker: creates the Datasets, fills them, and creates the booster. */
private[lightgbm_spark] abstract class Trainer(
    backend: Backend,
    val input: TrainerInput,
    overrides: Seq[Setting]) {
  import input.{owned, plan}

  val session: NativeSession =
    NativeSession.open(backend, plan, input.shape, input.executor)(overrides, withOwnGains)
  owned.add[AutoCloseable](() => session.library.releaseUnused())
  val collectives: Collectives = owned.add(new Collectives(session.library, input.communicator))

  /** @param sample this worker's rows of [[Backend.rawSample]] */
  def trainingDataset(rows: Int, sample: Seq[SampledRows]): NativeDataset
  def validationDataset(rows: Int, training: NativeDataset): NativeDataset

  /** Readies raw values or bin numbers for a Dataset. Several threads call this at once. */
  def stage(cells: Cells, areBinned: Boolean): Trainer.Push

  /** Frees what `stage` has needed. */
  def finishPushing(): Unit = ()

  /** All workers call this together, once their Datasets are finished. */
  def createBooster(training: NativeDataset, targets: Targets): NativeBooster

  def beforeRound(): Unit = ()

  /** All workers call this together, after their last round. */
  def finishBoosting(): Unit = ()

  def transport: Option[Transport] =
    when(input.communicator.size > 1)(Transport("jvm", "LightGBM's own learners cannot use NCCL"))
  def traffic: Traffic = input.communicator.traffic

  def checkpoint(booster: NativeBooster): Checkpoint.Trees

  /** Whether a resumed booster must boost once for each round that the checkpoint has. */
  def replaysRounds: Boolean

  /** Puts the user's settings back into a model text, where LightGBM was given other values. */
  def restoreSettings(modelText: String): String = modelText

  /** Returns the GPU memory that the bins take, if the learner reports it. */
  def binBytes: Option[Long] = None

  private def withOwnGains(shared: LightGBM): LightGBM =
    if (plan.columns.query.isEmpty) shared
    else {
      val gains = Settings(plan.settings.byKey.filter(_._1 == Keys.LabelGain.name))
      owned.add(shared.rankers.lease(gains.render)).library
    }
}

private[lightgbm_spark] object Trainer {

  /** Adds staged rows to a Dataset, from the given row on. The worker's own thread calls it. */
  type Push = (NativeDataset, Int) => Unit
}
