package lightgbm_spark.scheduling

import java.io.IOException
import java.net.BindException

import scala.concurrent.duration._

import lightgbm_spark.loader.{Team, closing}
import lightgbm_spark.network._
import lightgbm_spark.plan.{NetworkSettings, refuse}
import lightgbm_spark.scheduling.Message._
import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.{TaskContext, TaskKilledException}

/** What a worker has of the others and of the driver. */
private[lightgbm_spark] trait Crew {
  def team: Team
  def seat: Seat
  def bytesSent: Long
  def exchanges: Long
  def warnings: Seq[String]

  /** Shows that this worker is alive, and throws if its attempt is over. Cheap enough for loops. */
  def pulse(): Unit

  def tellDriver(note: Any): Unit
}

/**
 * A worker's side of a [[Stage]].
 *
 * @param needsDriver one worker can do without, where a firewall hides the driver's port
 */
private[scheduling] final class WorkerTask(
    driver: Address,
    secret: Secret,
    settings: NetworkSettings,
    workers: Int,
    needsDriver: Boolean)
    extends Serializable {

  def run[B](rank: Int)(body: Crew => Either[RuntimeException, B]): Either[Failure, B] =
    closing(new Member(rank)) { member =>
      // The driver is told before the links close, so that it hears the cause before its echoes.
      def failing(failure: Failure) = {
        member.lastWord(failure)
        Left(failure)
      }
      try {
        member.join()
        body(member) match {
          case Left(error) => failing(Refusal(error))
          case Right(result) =>
            member.lastWord(Finished)
            Right(result)
        }
      } catch {
        case error: IllegalArgumentException => failing(Refusal(error))
        case cut: CutOff =>
          failing(if (member.isCalling) Unreachable(cut.getMessage) else Echo(cut.getMessage))
        case error: Throwable =>
          val isKilled = TaskContext.get().isInterrupted()
          failing(
            if (isKilled) Echo("Spark ended its task")
            else Fault(ExceptionUtils.getStackTrace(error)))
          // Spark must see a failed fetch, in order to compute the lost blocks again.
          throw error
      }
    }

  private final class Member(rank: Int) extends Crew with AutoCloseable {
    private val site = Site.here
    private val waiter = new Waiter(() => pulse())
    private val mesh = new Mesh(rank, workers, waiter, settings.timeout)
    private val gpu = TaskContext.get().resources().get("gpu").flatMap(_.addresses.headOption)
    private var link = Option.empty[Link]
    private lazy val reader = new Message.Reader(link.get)
    private var isSending = false
    private var roster = Option.empty[Roster]
    private var (nextTick, nextLook) = (Deadline.now, Deadline.now)
    private var unreached = Option.empty[String]
    var isCalling = true

    override def team: Team = mesh
    override def seat: Seat = roster.fold(Seat.alone(gpu))(_.seat)
    override def bytesSent: Long = mesh.bytesSent
    override def exchanges: Long = mesh.exchanges
    override def warnings: Seq[String] = unreached.map(_ + " The fit kept no checkpoints.").toList

    def join(): Unit = {
      link = callDriver()
      isCalling = false
      if (workers == 1) link.foreach(meet(_, port = 0))
      else
        closing(openGate()) { gate =>
          val addresses = meet(link.get, gate.port).addresses
          isCalling = true
          mesh.connect(gate, addresses, secret)
          isCalling = false
        }
    }

    override def pulse(): Unit = {
      if (TaskContext.get().isInterrupted()) throw new TaskKilledException("The fit was cancelled.")
      if (nextLook.isOverdue()) withDriver { driver =>
        nextLook = 50.millis.fromNow
        // A tick must not come between the pieces of another message.
        if (nextTick.isOverdue() && !isSending) {
          nextTick = (settings.timeout / 10 min 1.second).fromNow
          Message.send(driver, Tick)
        }
        driver.flush()
        if (roster.nonEmpty) reader.next()
      }
    }

    override def tellDriver(note: Any): Unit = withDriver(deliver(_, Note(note), waiter))

    def lastWord(message: Message): Unit =
      try link.foreach(driver => closing(new Waiter(() => ()))(deliver(driver, message, _)))
      catch { case _: IOException | _: InterruptedException => () }

    override def close(): Unit = {
      mesh.close()
      link.foreach(_.close())
      waiter.close()
    }

    private def callDriver(): Option[Link] =
      try
        Some(
          Gate
            .call(driver, secret, rank, waiter, if (needsDriver) settings.timeout else 10.seconds))
      catch {
        case failure: IOException =>
          val finding = s"$site cannot reach the driver at $driver (${failure.getMessage}). Set " +
            "driverListenPort to a port that is open to the executors."
          if (needsDriver) throw new CutOff(finding)
          unreached = Some(finding)
          None
      }

    private def openGate(): Gate =
      try new Gate(site.host, settings.workerPorts, secret, rank)
      catch {
        case taken: BindException =>
          refuse(s"${taken.getMessage}. Change defaultListenPort or listenPortCount.")
      }

    // There is no limit here: the driver knows whether the others are still to come.
    private def meet(driver: Link, port: Int): Roster = {
      withDriver(deliver(_, Hello(Address(site.host, port, rank), site, gpu), waiter))
      withDriver { _ =>
        val answer = waiter.until(Duration.Inf, Seq(driver.interest(true)))(reader.next())
        roster = Some(answer.asInstanceOf[Roster])
      }
      roster.get
    }

    private def deliver(driver: Link, message: Message, waiter: Waiter): Unit = {
      def flush() = waiter.until(settings.timeout, Seq(driver.interest(false)))(Some(()).filter(_ =>
        driver.flush()))
      // The rest of a message that broke off would spoil this one.
      if (!isSending) {
        isSending = true
        Message.send(driver, message, () => flush())
        isSending = false
      }
    }

    private def withDriver(use: Link => Unit): Unit =
      try link.foreach(use)
      catch {
        case failure: IOException if !failure.isInstanceOf[CutOff] =>
          throw new CutOff(s"it lost the driver: ${failure.getMessage}")
      }
  }
}
