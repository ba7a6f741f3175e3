package lightgbm_spark.training.worker

import lightgbm_spark.backend.{Trainer, TrainerInput}
import lightgbm_spark.data.block.{Block, SampledRows}
import lightgbm_spark.metrics.Targets
import lightgbm_spark.plan.{ClassWeights, TrainingPlan}
import lightgbm_spark.scheduling.WorkerContext
import lightgbm_spark.util.{ParallelMap, loop, refuse, when}

/**
 * The rows of one worker. `sample` has those of [[TrainingContext.rawSample]] that it holds. Any
 * thread may call these functions, which do whatever work their rows still need.
 */
private[training] final case class WorkerInput(
    sample: Iterator[() => Seq[SampledRows]],
    blocks: Iterator[() => Seq[Block]],
    areBinned: Boolean)

/** A worker's filled Datasets. `validation` is None if the worker got no validation rows. */
private[training] final case class WorkerData(
    training: DatasetFiller,
    validation: Option[DatasetFiller])

private[training] object WorkerData {
  def load(
      trainer: Trainer,
      worker: WorkerContext,
      input: WorkerInput,
      sample: Seq[SampledRows],
      inParallel: ParallelMap): WorkerData = {
    import trainer.input.{attempt, owned, plan}
    def rows(isValidation: Boolean) =
      attempt.partitioning.rows(worker.communicator.rank, isValidation)
    val training = owned.add(trainer.trainingDataset(rows(isValidation = false), sample))
    val validation = when(rows(isValidation = true) > 0) {
      owned.add(trainer.validationDataset(rows(isValidation = true), training))
    }
    if (plan.slots.names.nonEmpty) training.setFeatureNames(plan.slots.namesForModelText)

    val isResumed = attempt.earlierModel.nonEmpty
    val hasScores = plan.columns.scores.nonEmpty || isResumed
    val fillers = new DatasetFiller(training, trainer, hasScores, isTraining = true) +:
      validation.toSeq.map(new DatasetFiller(_, trainer, hasScores, isTraining = false))
    def stage(block: Block) =
      fillers(if (block.isValidation) 1 else 0).stage(block, input.areBinned)
    for (pushes <- inParallel(input.blocks)(load => load().map(stage))) {
      worker.heartbeat()
      pushes.foreach(push => push())
    }
    trainer.finishPushing()
    plan.classWeights.foreach(weighClasses(_, fillers.head, trainer.input))
    if (attempt.partitioning.splitsRows) passLocalChecks(plan, worker, fillers.map(_.targets))
    // A random forest refuses to start from scores, and needs none to grow its trees.
    fillers.drop(if (isResumed && plan.settings.isForest) 1 else 0).foreach(_.setInitScores())
    fillers.foreach(_.finish())
    WorkerData(fillers.head, fillers.lift(1))
  }

  private def weighClasses(
      weights: ClassWeights,
      training: DatasetFiller,
      input: TrainerInput): Unit = {
    val (labels, own) = (training.targets.labels, new Array[Double](input.shape.outputs max 2))
    loop(labels.length)(row => own(labels(row).toInt) += 1)
    val counts = if (input.attempt.partitioning.splitsRows) input.communicator.sum(own) else own
    val ofClasses = weights.of(counts, input.plan.classNames)
    if (counts.indices.forall(at => counts(at) * ofClasses(at) == 0))
      refuse("classWeight is 0 for every training row.")
    training.weigh(ofClasses)
  }

  /**
   * LightGBM refuses some objectives if the labels or the weights add up to 0, but sees only this
   * worker's rows. The smallest positive float in one row satisfies it, and changes no real sum.
   */
  private def passLocalChecks(
      plan: TrainingPlan,
      worker: WorkerContext,
      dataSets: Seq[Targets]): Unit = {
    def lift(training: Array[Float], others: Seq[Array[Float]]): Unit =
      if (worker.communicator.sum(Array(if (training.exists(_ != 0)) 1 else 0))(0) > 0)
        (training +: others).filter(_.forall(_ == 0)).foreach(_(0) = Float.MinPositiveValue)
    if (Set("poisson", "tweedie")(plan.objective)) lift(dataSets.head.labels, Nil)
    dataSets.head.weights.foreach(lift(_, dataSets.tail.flatMap(_.weights)))
  }

}
