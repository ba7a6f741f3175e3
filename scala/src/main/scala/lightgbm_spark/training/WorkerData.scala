package lightgbm_spark.training

import lightgbm_spark.data.{Block, SampledRows}
import lightgbm_spark.loader.{DeviceBins, NativeDataset, Resources}
import lightgbm_spark.metrics.Targets
import lightgbm_spark.plan.refuse
import lightgbm_spark.scheduling.Crew

/** A worker's Datasets, filled. It has none for validation if no such row fell to it. */
private[training] final case class WorkerData(
    training: DatasetFiller,
    validation: Option[DatasetFiller])

private[training] object WorkerData {
  def load(job: Job, assignment: Assignment, session: Session, crew: Crew, owned: Resources)(
      sample: Seq[SampledRows],
      blocks: Iterator[Block]): WorkerData = {
    import assignment.{bins, division}
    val isOurs = job.learner == Learner.Cuda
    val reference = if (isOurs) bins.referenceWithoutCells else bins.reference
    def ofReference(rows: Int) =
      NativeDataset.fromReference(session.selection.library, reference, rows, session.params)

    val rows = division.rows(crew.team.rank, isValidation = false)
    // A serialized reference forgets its device, and the upstream CUDA learner then follows a null
    // pointer. The same library finds the same bins in the same sample.
    val training = owned.add(
      if (job.learner == UpstreamCudaLearner)
        BinFinder.emptyDataset(sample.iterator, rows, job, session)
      else ofReference(rows))
    // A sibling would make room for the cells.
    val validation = Some(division.rows(crew.team.rank, isValidation = true))
      .filter(_ > 0)
      .map(rows => owned.add(if (isOurs) ofReference(rows) else training.sibling(rows)))
    if (job.plan.slots.names.nonEmpty) training.setFeatureNames(job.plan.slots.namesForModelText)

    val isResumed = assignment.earlierModel.nonEmpty
    val hasScores = job.plan.columns.initScore.nonEmpty || isResumed
    val sink =
      if (isOurs)
        new BinSink.OnDevice(
          owned.add(new DeviceBins(training, session.selection.hardware.deviceId)))
      else new BinSink.AsValues(bins.features)
    val fillers = (training +: validation.toSeq).map(new DatasetFiller(_, sink, job, hasScores))
    blocks.foreach { block =>
      crew.pulse()
      fillers(if (block.isValidation) 1 else 0).add(block)
    }
    if (division.splitsRows) {
      passLocalChecks(job, crew, fillers.map(_.targets))
      if (!isOurs) requirePositives(job, crew, fillers.head.targets)
    }
    // A random forest refuses to start from scores, and needs none to grow its trees.
    fillers.drop(if (isResumed && job.plan.settings.isForest) 1 else 0).foreach(_.setInitScores())
    fillers.foreach(_.finish())
    WorkerData(fillers.head, fillers.lift(1))
  }

  /**
   * LightGBM refuses some objectives where the labels or the weights add up to 0, and looks only at
   * the worker's own. The least positive float in one row satisfies it, and is lost in every sum.
   */
  private def passLocalChecks(job: Job, crew: Crew, dataSets: Seq[Targets]): Unit = {
    def lift(training: Array[Float], others: Seq[Array[Float]]): Unit =
      if (crew.team.sum(Array(if (training.exists(_ != 0)) 1 else 0))(0) > 0)
        (training +: others).filter(_.forall(_ == 0)).foreach(_(0) = Float.MinPositiveValue)
    if (Set("poisson", "tweedie")(job.plan.objective)) lift(dataSets.head.labels, Nil)
    dataSets.head.weights.foreach(lift(_, dataSets.tail.flatMap(_.weights)))
  }

  private def requirePositives(job: Job, crew: Crew, own: Targets): Unit =
    for (setting <- Seq("neg", "pos")
        .flatMap(side => job.plan.settings.changedFrom(s"${side}_bagging_fraction", "1.0"))
        .headOption) {
      val positives = crew.team.gather(Array(own.labels.count(_ > 0).toDouble)).map(_(0).toInt)
      if (positives.contains(0) && positives.sum > 0) {
        refuse(
          s"The ${job.learner.name} ignores ${setting.origin} on a worker with no positive " +
            s"row, and ${positives.sum} such rows do not reach all of ${positives.size}. " +
            "Lower numTasks.")
      }
    }
}
