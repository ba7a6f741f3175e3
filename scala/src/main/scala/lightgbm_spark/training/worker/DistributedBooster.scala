package lightgbm_spark.training.worker

import lightgbm_spark.backend.Trainer
import lightgbm_spark.config.Keys
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.metrics.{DistributedMetrics, Targets}
import lightgbm_spark.model.TreeEdits
import lightgbm_spark.scheduling.WorkerContext

/** A data set to evaluate. `index` is its number in LightGBM, or None if it has no rows here. */
private[training] final case class EvalSet(
    index: Option[Int],
    targets: Targets,
    scores: Option[ShiftedScores])

/** Wraps a worker's native booster, so that its rounds and metrics cover all workers' rows. */
private[training] final class DistributedBooster(
    val native: NativeBooster,
    trainer: Trainer,
    worker: WorkerContext)(training: EvalSet, validation: EvalSet) {
  import trainer.collectives
  import trainer.input.{attempt, plan, shape}

  val size = new ModelSizeMonitor(trainer.input, native)
  private val custom =
    plan.customObjective.map(new CustomObjective(_, native, training.targets, trainer.input))
  private val earlierTrees = native.iterations * shape.outputs
  private var rate = plan.settings(Keys.LearningRate)
  def workers: Int = worker.communicator.size

  def droppedTrees: TreeEdits.DroppedTrees =
    new TreeEdits.DroppedTrees(native.modelText(0), earlierTrees)

  def boost(): Boolean = {
    worker.heartbeat()
    collectives.checked(custom.fold(native.boost())(_.boost()))
  }

  /** Applies `next` to the learning rate. All workers then use the first worker's result. */
  def changeRate(next: Double => Double): Unit = {
    val agreed = worker.communicator.allGather(Array(next(rate))).head(0)
    if (agreed != rate && attempt.bins.canSplit)
      collectives.checked(native.reset(s"learning_rate=$agreed"))
    rate = agreed
  }

  /** Restores the built-in objective. All workers call this together after the last round. */
  def restoreObjective(): Unit = collectives.checked(custom.foreach(_.restoreObjective()))

  /** Replays a round that the checkpoint already has, if the learner resumes in that way. */
  def replayRound(): Unit = if (trainer.replaysRounds) boost()

  lazy val trainingMetrics: () => Seq[Double] = measuring(training)
  lazy val validationMetrics: () => Seq[Double] = measuring(validation)

  private def measuring(data: EvalSet): () => Seq[Double] = {
    def own = data.index.fold(new Array[Double](native.metricNames.size))(native.metrics)
    def outputs = data.index.fold(Array.fill(shape.outputs)(Array.empty[Double]))(
      native.outputs(_, data.targets.rows))
    val measure = if (attempt.partitioning.splitsRows) {
      val metrics = new DistributedMetrics(
        worker.communicator,
        native.metricNames,
        data.targets,
        plan.objective)
      () => metrics.of(own, () => outputs, data.scores.map(scores => scores.read _)).toVector
    } else {
      // Every worker has all rows, but rounding depends on its threads, so all use rank 0's values.
      () => worker.communicator.allGather(own).head.toVector
    }
    () => {
      collectives.checked(custom.foreach(_.beforeMetrics()))
      measure()
    }
  }
}
