package lightgbm_spark.scheduling

import java.nio.ByteBuffer

import scala.annotation.tailrec

import lightgbm_spark.cluster.{Location, ResourceShare}
import lightgbm_spark.network.{Address, Link}
import lightgbm_spark.util.Serialization

/** What a worker and the driver tell each other, while Spark hears of a task only at its end. */
private[scheduling] sealed trait Message extends Product with Serializable

private[scheduling] object Message {

  /** @param gpu the address that Spark gave the task */
  final case class Register(address: Address, location: Location, gpu: Option[String])
      extends Message

  /** The driver's answer, once all have said hello. */
  final case class Assignment(addresses: Seq[Address], share: ResourceShare) extends Message

  /** From the thread that works, so that a hang in native code silences it. */
  case object Heartbeat extends Message

  /** For the caller of the stage. */
  final case class Event(content: Any) extends Message

  case object Finished extends Message

  sealed trait Failure extends Message

  /** A failure that another attempt would only repeat. */
  final case class PermanentFailure(error: RuntimeException) extends Failure

  final case class Crash(description: String) extends Failure

  final case class Unreachable(description: String) extends Failure

  /** A failure that only follows from one elsewhere. */
  final case class SecondaryFailure(description: String) extends Failure

  /** Queues the message in pieces and then an empty one, and calls `flush` after each. */
  def send(link: Link, message: Message, flush: () => Unit = () => ()): Unit = {
    def put(piece: Array[Byte]): Unit = {
      link.send(ByteBuffer.wrap(piece))
      flush()
    }
    Serialization.write(message)(put)
    put(Array.emptyByteArray)
  }

  /** Puts together the messages of one link. */
  final class Reader(link: Link) {
    private var pieces = Vector.empty[Array[Byte]]

    /** The next message, once all of it has come. */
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
