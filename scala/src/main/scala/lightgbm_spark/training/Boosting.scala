package lightgbm_spark.training

import scala.annotation.tailrec

import lightgbm_spark.data._
import lightgbm_spark.loader.{Resources, closing}
import lightgbm_spark.persistence.CheckpointFolder
import lightgbm_spark.scheduling._

import org.apache.spark.SparkException
import org.slf4j.LoggerFactory

/** @param resumedRounds those that the last attempt took from a checkpoint */
private[training] final case class Boosted(
    workers: Seq[WorkerResult],
    layout: Layout,
    losses: Seq[String],
    resumedRounds: Int)

/** Runs the workers, and after a loss runs them again from the last checkpoint. */
private[training] final class Boosting(
    job: Job,
    rows: Rows,
    bins: Bins,
    gpus: GpuUse,
    start: Option[PackedText],
    folder: Option[CheckpointFolder],
    show: Step => Unit)(groundwork: Groundwork, cluster: Cluster, scheduler: Scheduler) {
  private val context = groundwork.dataset.sparkSession.sparkContext
  private var wish = Layout.wish(job, bins, rows.storedCells)
  private var latest = Option.empty[Checkpoint]

  def run(saved: Option[Checkpoint]): Boosted = {
    latest = saved
    val boosted =
      try attempts(losses = Vector.empty, inVain = 0)
      finally folder.foreach(_.awaitWrites())
    folder.foreach(_.requireWritten())
    boosted
  }

  @tailrec
  private def attempts(losses: Vector[Loss], inVain: Int): Boosted = {
    def giveUp(why: String) =
      new SparkException(
        s"The fit failed, since ${losses.head.cause}\n$why",
        losses.head.sparkFailure.orNull)
    if (inVain == Boosting.MostInVain)
      throw giveUp(
        s"It was tried $inVain times without reaching a new checkpoint. " +
          s"In the last, ${losses.last.cause}")
    if (losses.exists(_.frozen.nonEmpty) && context.isLocal)
      throw giveUp("In local mode it cannot be replaced.")

    val before = savedRounds
    val (layout, placement) =
      try place()
      catch {
        case error: IllegalArgumentException if losses.nonEmpty =>
          throw giveUp(s"It cannot go on: ${error.getMessage}")
      }
    val assignment = Assignment(bins, layout, start, latest)
    groundwork.withDelivery(rows, job, assignment)(attempt(_, placement)) match {
      case Right(results) => Boosted(results, layout, losses.map(_.cause), before)
      case Left(loss) =>
        if (context.isStopped) throw new SparkException(loss.cause)
        loss.sparkFailure
          .filter(RowsChanged.caused)
          .foreach(throw _)
        Boosting.log.warn(s"An attempt ended with $savedRounds rounds saved, since ${loss.cause}")
        for (executor <- loss.frozen.map(_.executor).distinct if !context.isLocal) {
          scheduler.abandon(executor)
          SparkInternals.replaceExecutor(context, executor)
        }
        groundwork.forgetDeliveries()
        scheduler.expectExecutors()
        if (loss.isWalledOff && wish.isInstanceOf[Wish.UpTo]) wish = Wish.UpTo(1)
        attempts(losses :+ loss, if (savedRounds > before) 0 else inVain + 1)
    }
  }

  private def savedRounds: Int = latest.fold(0)(_.rounds.size)

  private def place(): (Layout, Placement) = {
    val offered = scheduler.place(wish, gpus)
    val layout = Layout.of(job, rows, bins, offered.workers)
    val workers = layout.division.workers
    (
      layout,
      if (workers == offered.workers) offered else scheduler.place(Wish.Exactly(workers), gpus))
  }

  private def attempt(delivery: Delivery, placement: Placement): Either[Loss, Seq[WorkerResult]] = {

    val stage =
      new Stage(context, scheduler, placement, job.plan.distribution.network, folder.nonEmpty)
    stage.run(delivery.input, keep)(Boosting.work(job, cluster, delivery.shared))
  }

  private def keep(note: Any): Unit = note match {
    case checkpoint: Checkpoint =>
      latest = Some(checkpoint)
      folder.foreach(_.write(bins, checkpoint))
    case step: Step =>
      folder.foreach(_.requireWritten())
      show(step)
    case warning => Boosting.log.warn(warning.toString)
  }
}

/** What runs in tasks, apart from the class so that no closure holds the driver's objects. */
private object Boosting {
  private val log = LoggerFactory.getLogger("lightgbm_spark")
  private val MostInVain = 4

  private def work(job: Job, cluster: Cluster, shared: Shared[Assignment])
      : (Crew, Iterator[Delivery.Input]) => Either[RuntimeException, WorkerResult] =
    (crew, only) =>
      cluster.guarded(crew.seat) { executor =>
        val (raw, blocks) = only.next()
        closing(new Resources)(
          new Worker(job, shared.value, executor, crew, _).train(raw.toVector, blocks))
      }
}
