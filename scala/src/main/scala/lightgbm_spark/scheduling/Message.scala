package lightgbm_spark.scheduling

import java.nio.ByteBuffer

import scala.annotation.tailrec

import lightgbm_spark.cluster.{Location, ResourceShare}
import lightgbm_spark.network.{Address, Link}
import lightgbm_spark.util.Serialization

/** A message between a worker and the driver. Spark itself reports on a task only at its end. */
private[scheduling] sealed trait Message extends Product with Serializable

private[scheduling] object Message {

  /** A worker's first message. `gpu` is the GPU address that Spark gave its task. */
  final case class Register(address: Address, location: Location, gpu: Option[String])
      extends Message

  /** The driver's answer, once all workers have registered. */
  final case class Assignment(addresses: Seq[Address], share: ResourceShare) extends Message

  /** The training thread itself sends this, so that a hang in native code stops the heartbeats. */
  case object Heartbeat extends Message

  /** Carries progress, a checkpoint or a warning to the caller of [[TrainingAttempt]]. */
  final case class Event(content: Any) extends Message

  /** Asks the caller of [[TrainingAttempt]] something, and makes the worker wait for the [[Answer]]. */
  final case class Question(text: String) extends Message
  final case class Answer(text: String) extends Message

  case object Finished extends Message

  sealed trait Failure extends Message

  /** A failure that another attempt would only repeat. */
  final case class PermanentFailure(error: RuntimeException) extends Failure

  final case class Crash(description: String) extends Failure

  final case class Unreachable(description: String) extends Failure

  /** NCCL has reported an error, or has kept the worker waiting for too long. */
  final case class NcclFailure(description: String) extends Failure

  /** A failure that is only the consequence of another failure elsewhere. */
  final case class SecondaryFailure(description: String) extends Failure

  /** Queues the message in pieces, ending with an empty piece, and calls `flush` after each. */
  def send(link: Link, message: Message, flush: () => Unit = () => ()): Unit = {
    def put(piece: Array[Byte]): Unit = {
      link.send(ByteBuffer.wrap(piece))
      flush()
    }
    Serialization.write(message)(put)
    put(Array.emptyByteArray)
  }

  /** Reassembles the messages of one link from their pieces. */
  final class Reader(link: Link) {
    private var pieces = Vector.empty[Array[Byte]]

    @tailrec
    def next(): Option[Message] = link.receive(ByteBuffer.allocate).map(_.array) match {
      case None => None
      case Some(piece) if piece.nonEmpty =>
        pieces :+= piece
        next()
      case _ =>
        val whole = pieces.toArray
        pieces = Vector.empty
        Some(Serialization.deserialize[Message](whole))
    }
  }
}
