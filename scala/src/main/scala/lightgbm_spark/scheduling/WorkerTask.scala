package lightgbm_spark.scheduling

import java.io.IOException
import java.net.BindException

import scala.concurrent.duration._

import lightgbm_spark.cluster.{Location, ResourceShare}
import lightgbm_spark.config.NetworkSettings
import lightgbm_spark.loader.binding.Communicator
import lightgbm_spark.network._
import lightgbm_spark.scheduling.Message._
import lightgbm_spark.util.{closing, refuse}
import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.{TaskContext, TaskKilledException}

/** Gives a running worker its resources and its connections to its peers and the driver. */
private[lightgbm_spark] trait WorkerContext {
  def communicator: Communicator
  def share: ResourceShare
  def warnings: Seq[String]

  /** Shows that this worker is alive, and throws if its attempt is over. Cheap enough for loops. */
  def heartbeat(): Unit

  def sendToDriver(event: Any): Unit
  def askDriver(question: String): String
}

/**
 * Runs a worker's side of a [[TrainingAttempt]]: connects, trains, and reports how that ended. If
 * `needsDriver` is false, a single worker goes on even when a firewall hides the driver's port.
 */
private[scheduling] final class WorkerTask(
    driver: Address,
    secret: Secret,
    settings: NetworkSettings,
    workers: Int,
    needsDriver: Boolean)
    extends Serializable {

  def run[B](rank: Int)(body: WorkerContext => Either[RuntimeException, B]): Either[Failure, B] =
    closing(new Connected(rank)) { worker =>
      // The driver is told before the links close, so it hears of the cause before the effects.
      def failing(failure: Failure) = {
        worker.reportEnd(failure)
        Left(failure)
      }
      try {
        worker.join()
        body(worker) match {
          case Left(error) => failing(PermanentFailure(error))
          case Right(result) =>
            worker.reportEnd(Finished)
            Right(result)
        }
      } catch {
        case error: IllegalArgumentException => failing(PermanentFailure(error))
        case cut: NcclLost => failing(NcclFailure(cut.getMessage))
        case cut: ConnectionLost =>
          failing(
            if (worker.isConnecting) Unreachable(cut.getMessage)
            else SecondaryFailure(cut.getMessage))
        case error: Throwable =>
          val isKilled = TaskContext.get().isInterrupted()
          failing(
            if (isKilled) SecondaryFailure("Spark ended its task")
            else Crash(ExceptionUtils.getStackTrace(error)))
          // Spark must see a failed fetch, in order to compute the lost blocks again.
          throw error
      }
    }

  private final class Connected(rank: Int) extends WorkerContext with AutoCloseable {
    private val location = Location.here
    private val poller = new Poller(() => heartbeat())
    private val sockets = new SocketCommunicator(rank, workers, poller, settings.timeout)
    private val ofTask = ResourceShare.ofTask
    private var link = Option.empty[Link]
    private lazy val reader = new Message.Reader(link.get)
    private var isSending = false
    private var assignment = Option.empty[Assignment]
    private var (nextHeartbeat, nextPoll) = (Deadline.now, Deadline.now)
    private var answer = Option.empty[String]
    private var unreached = Option.empty[String]
    var isConnecting = true

    override def communicator: Communicator = sockets
    override def share: ResourceShare = assignment.fold(ofTask)(_.share)
    override def warnings: Seq[String] = unreached.map(_ + " The fit kept no checkpoints.").toList

    def join(): Unit = {
      link = connectToDriver()
      isConnecting = false
      if (workers == 1) link.foreach(register(_, port = 0))
      else
        closing(openServer()) { server =>
          val addresses = register(link.get, server.port).addresses
          isConnecting = true
          sockets.connect(server, addresses, secret)
          isConnecting = false
        }
    }

    override def heartbeat(): Unit = {
      if (TaskContext.get().isInterrupted()) throw new TaskKilledException("The fit was cancelled.")
      if (nextPoll.isOverdue()) withDriver { driver =>
        nextPoll = 50.millis.fromNow
        // A heartbeat must not come between the pieces of another message.
        if (nextHeartbeat.isOverdue() && !isSending) {
          nextHeartbeat = (settings.timeout / 10 min 1.second).fromNow
          Message.send(driver, Heartbeat)
        }
        driver.flush()
        if (assignment.nonEmpty) receive()
      }
    }

    override def sendToDriver(event: Any): Unit = withDriver(deliver(_, Event(event), poller))

    override def askDriver(question: String): String = {
      answer = None
      withDriver { driver =>
        deliver(driver, Question(question), poller)
        poller.await(Duration.Inf, Seq(driver.interest(true))) { receive(); answer.nonEmpty }
      }
      answer.get
    }

    private def receive(): Unit = for (Answer(text) <- reader.next()) answer = Some(text)

    def reportEnd(message: Message): Unit =
      try link.foreach(driver => closing(new Poller(() => ()))(deliver(driver, message, _)))
      catch { case _: IOException | _: InterruptedException => () }

    override def close(): Unit = {
      sockets.close()
      link.foreach(_.close())
      poller.close()
    }

    private def connectToDriver(): Option[Link] =
      try
        Some(AuthenticatingServer
          .connect(driver, secret, rank, poller, if (needsDriver) settings.timeout else 10.seconds))
      catch {
        case failure: IOException =>
          val finding =
            s"$location cannot reach the driver at $driver (${failure.getMessage}). Set " +
              "driverListenPort to a port that is open to the executors."
          if (needsDriver) throw new ConnectionLost(finding)
          unreached = Some(finding)
          None
      }

    private def openServer(): AuthenticatingServer =
      try new AuthenticatingServer(location.host, settings.workerPorts, secret, rank)
      catch {
        case taken: BindException =>
          refuse(s"${taken.getMessage}. Change defaultListenPort or listenPortCount.")
      }

    // This waits without a timeout, since only the driver knows whether other workers will come.
    private def register(driver: Link, port: Int): Assignment = {
      withDriver(
        deliver(_, Register(Address(location.host, port, rank), location, ofTask.gpu), poller))
      withDriver { _ =>
        val answer = poller.until(Duration.Inf, Seq(driver.interest(true)))(reader.next())
        assignment = Some(answer.asInstanceOf[Assignment])
      }
      assignment.get
    }

    private def deliver(driver: Link, message: Message, poller: Poller): Unit = {
      def flush() = poller.await(settings.timeout, Seq(driver.interest(false)))(driver.flush())
      // If an earlier message was interrupted, its pieces would corrupt this one.
      if (!isSending) {
        isSending = true
        Message.send(driver, message, () => flush())
        isSending = false
      }
    }

    private def withDriver(use: Link => Unit): Unit =
      try link.foreach(use)
      catch {
        case failure: IOException if !failure.isInstanceOf[ConnectionLost] =>
          throw new ConnectionLost(s"it lost the driver: ${failure.getMessage}")
      }
  }
}
