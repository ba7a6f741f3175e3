package lightgbm_spark.scheduling

import java.net.{BindException, SocketTimeoutException}
import java.util.concurrent.ConcurrentHashMap

import scala.concurrent.ExecutionContext
import scala.concurrent.duration._
import scala.reflect.ClassTag

import lightgbm_spark.data.Parcel
import lightgbm_spark.loader.closing
import lightgbm_spark.network.{Address, Gate, Secret, Waiter}
import lightgbm_spark.plan.{NetworkSettings, refuse}
import lightgbm_spark.scheduling.Message._
import org.apache.spark.rdd.RDD
import org.apache.spark.{FutureAction, SparkContext, TaskContext}

/**
 * One attempt at running all workers, watched by the calling thread of the driver.
 *
 * @param needsDriver whether the notes of a single worker are more than a precaution
 */
private[lightgbm_spark] final class Stage(
    context: SparkContext,
    scheduler: Scheduler,
    placement: Placement,
    settings: NetworkSettings,
    needsDriver: Boolean) {
  private val conf = context.getConf
  private val silence =
    if (placement.workers > 1 || settings.isTimeoutSet) settings.timeout else Duration.Inf
  private val secret = Secret.likeSparksTraffic(conf)

  /** The workers' results by rank. A `Left` from `body` is thrown, as is a cancellation. */
  def run[A: ClassTag, B](input: RDD[A], onNote: Any => Unit)(
      body: (Crew, Iterator[A]) => Either[RuntimeException, B]): Either[Loss, Seq[B]] =
    inTurn {
      closing(openGate()) { gate =>
        closing(new Waiter(() => ())) { waiter =>
          closing(new Roll(placement, silence, onNote)) { roll =>
            val address = Address(conf.get("spark.driver.host"), gate.port, Stage.DriverRank)
            val task = new WorkerTask(
              address,
              secret,
              settings,
              placement.workers,
              needsDriver || placement.workers > 1)
            new Watch[B](gate, waiter, roll, PlacedTasks(input, placement)(Stage.tasks(task, body)))
              .run()
          }
        }
      }
    }

  private def inTurn[A](body: => A): A =
    if (placement.isBarrier || placement.workers == 1) body
    else Turns.take(Option(context.getLocalProperty("spark.jobGroup.id")))(body)

  private def openGate(): Gate = {
    val host = conf.get("spark.driver.bindAddress", conf.get("spark.driver.host"))
    try new Gate(host, settings.driverPorts, secret, Stage.DriverRank)
    catch {
      case taken: BindException =>
        refuse(s"${taken.getMessage}. Change driverListenPort or listenPortCount.")
    }
  }

  private final class Watch[B](gate: Gate, waiter: Waiter, roll: Roll, tasks: RDD[Parcel.Pieces]) {
    private val ranks = 0 until placement.workers
    private val parcels = new ConcurrentHashMap[Int, Parcel.Pieces]
    private var results = Map.empty[Int, Either[Failure, B]]
    private val job: FutureAction[Unit] = context.submitJob(
      tasks,
      Stage.only[Parcel.Pieces],
      ranks,
      (rank: Int, result: Parcel.Pieces) => {
        parcels.put(rank, result); ()
      },
      ())
    private var troubleSince = Option.empty[Deadline]
    private var (busyAt, nextSurvey) = (Deadline.now, Deadline.now)
    private var stalled = Option.empty[String]
    job.onComplete(_ => waiter.wake())(ExecutionContext.fromExecutor(_.run()))

    def run(): Either[Loss, Seq[B]] =
      try
        waiter.until(Duration.Inf, gate.interests ++ roll.interests) {
          // Read before the links, on which a task has had its say by the time that it ends.
          val ending = job.value
          gate.admit().foreach { case (rank, link) => roll.admit(rank, link) }
          roll.listen()
          for (rank <- ranks; bytes <- Option(parcels.remove(rank)))
            results += rank -> Parcel.open[Either[Failure, B]](bytes)
          for ((rank, Left(failure)) <- results) roll.record(rank, failure)
          verdict(ending.nonEmpty, ending.flatMap(_.failed.toOption))
        }
      finally dismiss()

    private def verdict(
        isOver: Boolean,
        failure: Option[Throwable]): Option[Either[Loss, Seq[B]]] = {
      val finished = ranks.flatMap(rank => results.get(rank).flatMap(_.toOption))
      roll.failures.foreach {
        case (_, Refusal(error)) => throw error
        case _ => ()
      }
      failure.filter(Cancellation.is).foreach(throw _)
      if (nextSurvey.isOverdue()) survey()
      val hasTrouble = isOver || stalled.nonEmpty || roll.failures.nonEmpty ||
        roll.vanished.nonEmpty || roll.frozen.nonEmpty
      troubleSince = troubleSince.orElse(Some(Deadline.now)).filter(_ => hasTrouble)
      if (finished.size == ranks.size) Some(Right(finished)).filter(_ => isOver)
      // The first to be heard of is often not the first to have happened.
      else
        troubleSince
          .filter(since => (since + Stage.Hearing).isOverdue())
          .map(_ => Left(Loss.of(roll, settings.timeout, stalled, failure, context)))
    }

    /** Looks for reasons why the workers will never be complete. Queueing is not one. */
    private def survey(): Unit = {
      nextSurvey = 500.millis.fromNow
      def othersRun = context.statusTracker.getExecutorInfos.map(_.numRunningTasks).sum > roll.size
      if (!placement.isBarrier && othersRun) busyAt = Deadline.now
      stalled = stalled.orElse(roll.crowding)
      if (roll.size == 0 && !scheduler.stillFits(placement))
        stalled = Some("an executor was lost before the workers had started")
      for (since <- roll.incompleteSince
        if (Seq(since, busyAt).max + settings.timeout).isOverdue()) {
        val limit = s"the timeout of ${settings.timeout.toMillis / 1000.0} s"
        if (!placement.isBarrier && roll.size < placement.workers) {
          refuse(
            s"numTasks=${placement.workers}, but the cluster gave slots to ${roll.size} workers, " +
              s"and no more within $limit. Lower numTasks, or give Spark more executors.")
        }
        stalled = Some(s"worker ${roll.absent.mkString(", ")} did not start within $limit")
      }
    }

    /** A worker closes its link last, so when all have, their memory and GPUs are free. */
    private def dismiss(): Unit = {
      if (!job.isCompleted) job.cancel()
      roll.hangUp()
      try
        waiter.until(Stage.Farewell, roll.interests) {
          roll.listen()
          Some(()).filter(_ => roll.allHaveLeft || roll.frozen.nonEmpty)
        }
      catch { case _: SocketTimeoutException => () }
    }
  }
}

private object Stage {
  private val DriverRank = -1
  private val Hearing = 1.second
  private val Farewell = 10.seconds

  // These two are here so that the closures hold nothing of the driver.
  private def tasks[A, B](
      task: WorkerTask,
      body: (Crew, Iterator[A]) => Either[RuntimeException, B])
      : Iterator[A] => Iterator[Parcel.Pieces] =
    items => Iterator(Parcel.of(task.run(TaskContext.getPartitionId())(body(_, items))))

  private def only[A]: Iterator[A] => A = _.next()
}
