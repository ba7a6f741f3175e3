package lightgbm_spark.training

import scala.annotation.tailrec

import lightgbm_spark.backend.{AttemptInput, ClusterHardware, WorkerLayout}
import lightgbm_spark.checkpoint.{Checkpoint, CheckpointFolder}
import lightgbm_spark.cluster.Cluster
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.{Rows, RowsChanged}
import lightgbm_spark.scheduling._
import lightgbm_spark.shim.SparkExecutors
import lightgbm_spark.training.worker.{Step, TrainingContext, Worker, WorkerInput, WorkerResult}
import lightgbm_spark.util.{Resources, SharedValue, Utf8Text, closing, log}
import org.apache.spark.SparkException

/** The successful attempt's outcome. It took `resumedRounds` rounds from a checkpoint. */
private[training] final case class AttemptResult(
    workers: Seq[WorkerResult],
    layout: WorkerLayout,
    failures: Seq[String],
    resumedRounds: Int)

/** Runs the workers, and after a failure runs them again from the last checkpoint. */
private[training] final class RetryLoop(
    context: TrainingContext,
    rows: Rows,
    bins: Bins,
    device: DeviceChoice,
    start: Option[Utf8Text],
    folder: Option[CheckpointFolder],
    show: Step => Unit,
    answer: String => String)(cache: DatasetCache, cluster: Cluster, scheduler: Scheduler) {
  private val spark = cache.dataset.sparkSession.sparkContext
  private val planner =
    new LayoutPlanner(context, rows, bins, ClusterHardware(device.gpuBytes, cluster.networkGbps))
  private var latest = Option.empty[Checkpoint]

  def run(saved: Option[Checkpoint]): AttemptResult = {
    latest = saved
    val boosted =
      try attempts(failures = Vector.empty, withoutProgress = 0)
      finally folder.foreach(_.awaitWrites())
    folder.foreach(_.requireWritten())
    boosted
  }

  @tailrec
  private def attempts(failures: Vector[WorkerFailure], withoutProgress: Int): AttemptResult = {
    def giveUp(why: String) =
      new SparkException(
        s"The fit failed, since ${failures.head.cause}\n$why",
        failures.head.sparkFailure.orNull)
    if (withoutProgress == RetryLoop.MaxWithoutProgress)
      throw giveUp(
        s"It was tried $withoutProgress times without reaching a new checkpoint. " +
          s"In the last, ${failures.last.cause}")
    if (failures.exists(_.unresponsive.nonEmpty) && spark.isLocal)
      throw giveUp("In local mode it cannot be replaced.")

    val before = savedRounds
    val (layout, placement) =
      try place(canConnect = !failures.exists(_.isUnreachable))
      catch {
        case error: IllegalArgumentException if failures.nonEmpty =>
          throw giveUp(s"It cannot go on: ${error.getMessage}")
      }
    val input = AttemptInput(bins, layout, start, latest, failures.exists(_.isOfNccl))
    // A failure may have taken cached blocks with it, which the shuffle computes again.
    val inPlace = placement.isBesideAllData && failures.isEmpty
    cache.withInputs(rows, context, input, inPlace)(attempt(_, placement)) match {
      case Right(results) => AttemptResult(results, layout, failures.map(_.cause), before)
      case Left(failure) =>
        if (spark.isStopped) throw new SparkException(failure.cause)
        failure.sparkFailure
          .filter(RowsChanged.caused)
          .foreach(throw _)
        log.warn(s"An attempt ended with $savedRounds rounds saved, since ${failure.cause}")
        for (executor <- failure.unresponsive.map(_.executor).distinct if !spark.isLocal) {
          scheduler.abandon(executor)
          SparkExecutors.replace(spark, executor)
        }
        cache.forgetShuffles()
        scheduler.expectExecutors()
        attempts(failures :+ failure, if (savedRounds > before) 0 else withoutProgress + 1)
    }
  }

  private def savedRounds: Int = latest.fold(0)(_.rounds.size)

  private def place(canConnect: Boolean): (WorkerLayout, Placement) = {
    import device.gpus
    val available = if (canConnect) scheduler.exclusiveSlots(gpus) else 1
    val offered = scheduler.place(planner.request(available, scheduler.hasOneExecutor), gpus)
    val layout = planner.layout(offered.workers)
    val workers = layout.partitioning.workers
    if (workers == offered.workers) (layout, offered)
    else (layout, scheduler.place(WorkerRequest.Exactly(workers), gpus))
  }

  private def attempt(inputs: WorkerInputs, placement: Placement) = {
    val network = context.plan.distribution.network
    val needsDriver = folder.nonEmpty || context.plan.hasPythonCallbacks
    new TrainingAttempt(spark, scheduler, placement, network, needsDriver)
      .run(inputs.all, onEvent, answer)(RetryLoop.work(context, cluster, inputs.shared))
  }

  private def onEvent(event: Any): Unit = event match {
    case checkpoint: Checkpoint =>
      latest = Some(checkpoint)
      folder.foreach(_.write(bins, checkpoint))
    case step: Step =>
      folder.foreach(_.requireWritten())
      show(step)
    case warning => log.warn(warning.toString)
  }
}

/** Holds the code that runs in tasks, so that no closure captures the driver's objects. */
private object RetryLoop {
  private val MaxWithoutProgress = 4

  private def work(context: TrainingContext, cluster: Cluster, shared: SharedValue[AttemptInput])
      : (WorkerContext, Iterator[WorkerInput]) => Either[RuntimeException, WorkerResult] =
    (worker, only) =>
      cluster.guarded(worker.share) { executor =>
        closing(new Resources)(
          new Worker(context, shared.value, executor, worker, _).train(only.next()))
      }
}
