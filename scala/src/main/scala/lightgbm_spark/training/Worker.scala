package lightgbm_spark.training

import lightgbm_spark.WorkerReport
import lightgbm_spark.data.{Bins, Block, SampledRows}
import lightgbm_spark.loader.{Device, NativeBooster, NativeDataset, closing}
import lightgbm_spark.plan.refuse

private[training] final case class WorkerResult(
    modelText: String,
    rounds: Rounds,
    report: WorkerReport,
    warnings: Seq[String],
    seconds: Seq[(String, Double)])

/** The task that holds the bins and boosts. All of its native calls are made by one thread. */
private[training] final class Worker(job: Job, bins: Bins, executor: Executor) {
  private val session = job.open(executor)
  private val stopwatch = new Stopwatch

  /** @param sample the rows of [[Job.workerSample]] */
  def train(sample: Seq[SampledRows], blocks: Iterator[Block]): WorkerResult =
    closing(stopwatch.time("load")(emptyDataset(sample))) { training =>
      val validation = Some(job.shape.validationRows.toInt).filter(_ > 0).map(training.sibling)
      try {
        stopwatch.time("load")(fill(training, validation, blocks))
        closing(stopwatch.time("load")(new NativeBooster(training, session.params))) { booster =>
          validation.foreach(booster.addValidation)
          val rounds = stopwatch.time("boost")(Rounds.run(booster, job))
          val text = booster.modelText(rounds.bestIteration.getOrElse(0))
          if (job.device == Device.Cuda) stopwatch.time("verify")(verify(booster, sample))
          WorkerResult(
            text,
            rounds,
            report,
            Executor.warningsOf(session.selection),
            stopwatch.seconds.toList)
        }
      } finally validation.foreach(_.close())
    }

  private def emptyDataset(sample: Seq[SampledRows]): NativeDataset = {
    val rows = job.shape.trainingRows.toInt
    // A serialized reference forgets its device, and the upstream CUDA learner then follows a null
    // pointer. The same library finds the same bins in the same sample.
    if (job.learner == UpstreamCudaLearner)
      BinFinder.emptyDataset(sample.iterator, rows, job, session)
    else
      NativeDataset.fromReference(session.selection.library, bins.reference, rows, session.params)
  }

  private def fill(
      training: NativeDataset,
      validation: Option[NativeDataset],
      blocks: Iterator[Block]): Unit = {
    if (job.plan.slots.names.nonEmpty) training.setFeatureNames(job.plan.slots.namesForModelText)
    val fillers = (training +: validation.toSeq).map(new DatasetFiller(_, bins.features, job))
    blocks.foreach(block => fillers(if (block.isValidation) 1 else 0).add(block))
    fillers.foreach(_.finish())
  }

  private def verify(booster: NativeBooster, sample: Seq[SampledRows]): Unit =
    ScoreCheck.run(booster, sample, job).foreach { mismatch =>
      refuse(
        s"The ${job.learner.name} on ${Executor.place} trained on wrong scores: $mismatch. " +
          """The model was discarded. Set deviceType="cpu".""")
    }

  private def report: WorkerReport = {
    import session.selection.{file, hardware, source}
    new WorkerReport(
      Executor.host,
      hardware.name,
      job.learner.name,
      source.describe(file.path),
      file.sha256,
      job.shape.trainingRows)
  }
}
