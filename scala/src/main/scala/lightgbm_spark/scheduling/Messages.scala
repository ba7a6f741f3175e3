package lightgbm_spark.scheduling

import java.nio.ByteBuffer

import scala.annotation.tailrec

import lightgbm_spark.data.Parcel
import lightgbm_spark.network.{Address, Link}

/** What a worker and the driver tell each other, while Spark hears of a task only at its end. */
private[scheduling] sealed trait Message extends Product with Serializable

private[scheduling] object Message {

  /** @param gpu the address that Spark gave the task */
  final case class Hello(address: Address, site: Site, gpu: Option[String]) extends Message

  /** The driver's answer, once all have said hello. */
  final case class Roster(addresses: Seq[Address], seat: Seat) extends Message

  /** From the thread that works, so that a hang in native code silences it. */
  case object Tick extends Message

  /** For the caller of the stage. */
  final case class Note(content: Any) extends Message

  case object Finished extends Message

  sealed trait Failure extends Message

  /** A failure that another attempt would only repeat. */
  final case class Refusal(error: RuntimeException) extends Failure

  final case class Fault(description: String) extends Failure

  final case class Unreachable(description: String) extends Failure

  /** A failure that only follows from one elsewhere. */
  final case class Echo(description: String) extends Failure

  /** Queues the message in pieces and then an empty one, and calls `flush` after each. */
  def send(link: Link, message: Message, flush: () => Unit = () => ()): Unit = {
    def put(piece: Array[Byte]): Unit = {
      link.send(ByteBuffer.wrap(piece))
      flush()
    }
    Parcel.write(message)(put)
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
        Some(Parcel.open[Message](whole))
    }
  }
}
