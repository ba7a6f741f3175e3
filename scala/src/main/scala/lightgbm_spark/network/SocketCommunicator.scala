package lightgbm_spark.network

import java.io.IOException
import java.net.SocketTimeoutException
import java.nio.ByteBuffer

import scala.concurrent.duration.FiniteDuration

import lightgbm_spark.loader.binding.{Communicator, Traffic}

/** Another worker or the driver is gone or unreachable. The cause is usually at that end. */
private[lightgbm_spark] class ConnectionLost(message: String) extends IOException(message)

private[lightgbm_spark] final class NcclLost(message: String) extends ConnectionLost(message)

/**
 * Runs collectives over a link to every other worker. Each block goes straight to the worker that
 * needs it, which takes one step and no more bytes than a ring would.
 */
private[lightgbm_spark] final class SocketCommunicator(
    val rank: Int,
    val size: Int,
    poller: Poller,
    timeout: FiniteDuration)
    extends Communicator
    with AutoCloseable {
  private val links = Array.fill(size)(Option.empty[Link])
  private val peers = List.range(0, size).filter(_ != rank)
  private val timeoutSeconds = timeout.toMillis / 1000.0
  private var count = 0L

  override def isEncrypted: Boolean = links.flatten.exists(_.isEncrypted)
  override def traffic: Traffic = Traffic(links.flatten.map(_.bytesSent).sum, count)

  /** Connects to the workers of lower rank, and accepts connections from those of higher rank. */
  def connect(server: AuthenticatingServer, addresses: Seq[Address], secret: Secret): Unit = {
    for (address <- addresses.take(rank)) {
      links(address.rank) = Some(naming(s"worker ${address.rank} at $address") {
        AuthenticatingServer.connect(address, secret, rank, poller, timeout)
      })
    }
    def missing = peers.filter(links(_).isEmpty)
    awaiting(missing) {
      poller.await(timeout, server.interests) {
        for ((caller, link) <- server.admit()) {
          if (missing.contains(caller)) links(caller) = Some(link) else link.close()
        }
        missing.isEmpty
      }
    }
  }

  override def exchange(outgoing: Int => ByteBuffer, incoming: (Int, Int) => ByteBuffer): Unit = {
    count += 1
    peers.foreach(peer => links(peer).get.send(outgoing(peer)))
    val hasArrived = new Array[Boolean](size)
    var open = peers
    def isDone(peer: Int): Boolean = naming(s"worker $peer") {
      val hasLeft = links(peer).get.flush()
      hasArrived(peer) ||= links(peer).get.receive(incoming(peer, _)).nonEmpty
      hasLeft && hasArrived(peer)
    }
    awaiting(open) {
      poller.await(timeout, open.map(peer => links(peer).get.interest(!hasArrived(peer)))) {
        open = open.filterNot(isDone)
        open.isEmpty
      }
    }
  }

  override def watchNccl(waitedSeconds: Double, error: Option[String]): Unit = {
    poller.heartbeat()
    for (text <- error) throw new NcclLost(text)
    if (waitedSeconds > timeoutSeconds)
      throw new NcclLost(s"it heard nothing for the timeout of $timeoutSeconds s")
  }

  override def close(): Unit = links.flatten.foreach(_.close())

  private def awaiting(ranks: => Seq[Int])(body: => Unit): Unit =
    try body
    catch {
      case _: SocketTimeoutException =>
        throw new ConnectionLost(
          s"it heard nothing of worker ${ranks.mkString(", ")} for the timeout of " +
            s"$timeoutSeconds s")
    }

  private def naming[A](whom: => String)(body: => A): A =
    try body
    catch {
      case failure: IOException if !failure.isInstanceOf[ConnectionLost] =>
        throw new ConnectionLost(s"it could not reach $whom: ${failure.getMessage}")
    }
}
