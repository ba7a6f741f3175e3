package lightgbm_spark.network

import java.io.{EOFException, IOException}
import java.net.{BindException, InetAddress, InetSocketAddress, StandardSocketOptions}
import java.nio.ByteBuffer
import java.nio.channels.{SelectionKey, ServerSocketChannel, SocketChannel}
import java.security.MessageDigest

import scala.collection.mutable
import scala.concurrent.duration.Duration
import scala.util.Try

import lightgbm_spark.network.Secret.{NonceBytes, ProofBytes}
import lightgbm_spark.util.when

/** Where an [[AuthenticatingServer]] listens, and the rank of its owner. */
private[lightgbm_spark] final case class Address(host: String, port: Int, rank: Int) {
  override def toString: String = s"$host:$port"
}

/**
 * Listens on one address, and admits the callers that know the secret. The server sends a
 * challenge, the caller answers with its rank, a nonce and its proof, and the server sends its own
 * proof. The server never blocks on a caller, so a silent one delays nobody.
 */
private[lightgbm_spark] final class AuthenticatingServer(
    host: String,
    ports: Range,
    secret: Secret,
    rank: Int)
    extends AutoCloseable {
  private val socket = AuthenticatingServer.listen(host, ports)
  private val pending = mutable.Queue.empty[PendingConnection]

  def port: Int = socket.socket.getLocalPort

  def interests: Seq[Poller.Interest] =
    (socket, SelectionKey.OP_ACCEPT) :: pending.toList.map(_.channel -> SelectionKey.OP_READ)

  /** Returns the ranks and links of the callers that have authenticated since the last call. */
  def admit(): Seq[(Int, Link)] = {
    Iterator.fill(AuthenticatingServer.MaxPending)(accept()).takeWhile(_ != null).foreach {
      channel =>
        if (pending.size == AuthenticatingServer.MaxPending) pending.dequeue().channel.close()
        pending.enqueue(new PendingConnection(channel))
    }
    val admitted = pending.toList.flatMap(_.advance())
    pending.dequeueAll(_.isSettled)
    admitted
  }

  override def close(): Unit = {
    pending.dequeueAll(_ => true).foreach(_.channel.close())
    socket.close()
  }

  /** Returns null if none waits. If file descriptors run out, drops the oldest pending caller. */
  private def accept(): SocketChannel =
    try socket.accept()
    catch {
      case _: IOException if pending.nonEmpty =>
        pending.dequeue().channel.close()
        null
    }

  private final class PendingConnection(val channel: SocketChannel) {
    private val challenge = Secret.random(NonceBytes)
    private val answer = ByteBuffer.allocate(4 + NonceBytes + ProofBytes)
    private var isChallenged = false
    var isSettled = false

    def advance(): Option[(Int, Link)] =
      try {
        if (!isChallenged)
          AuthenticatingServer.write(AuthenticatingServer.prepared(channel), challenge)
        isChallenged = true
        isSettled = AuthenticatingServer.read(channel, answer)
        if (isSettled) Some(authenticate()) else None
      } catch {
        case _: IOException =>
          isSettled = true
          channel.close()
          None
      }

    private def authenticate(): (Int, Link) = {
      val (caller, (nonce, proof)) = (answer.getInt(0), answer.array.drop(4).splitAt(NonceBytes))
      val keys = secret.sessionKeys(caller, rank, challenge, nonce)
      AuthenticatingServer.verify(proof, keys.callerProof)
      AuthenticatingServer.write(channel, keys.calleeProof)
      caller -> new Link(channel, when(secret.encrypts)(keys.cipher(isCaller = false)))
    }
  }
}

private[lightgbm_spark] object AuthenticatingServer {
  private val MaxPending = 1024

  /** Connects to a server as `rank`. Both ends prove that they know the secret. */
  def connect(
      address: Address,
      secret: Secret,
      rank: Int,
      poller: Poller,
      limit: Duration): Link = {
    val target = new InetSocketAddress(InetAddress.getByName(address.host), address.port)
    val channel = SocketChannel.open()
    def await(operation: Int)(isDone: => Boolean): Unit =
      poller.await(limit, Seq(channel -> operation))(isDone)
    def next(count: Int): Array[Byte] = {
      val bytes = ByteBuffer.allocate(count)
      await(SelectionKey.OP_READ)(read(channel, bytes))
      bytes.array
    }
    try {
      prepared(channel).connect(target)
      await(SelectionKey.OP_CONNECT)(channel.finishConnect())
      val nonce = Secret.random(NonceBytes)
      val keys = secret.sessionKeys(rank, address.rank, next(NonceBytes), nonce)
      write(channel, ByteBuffer.allocate(4).putInt(rank).array ++ nonce ++ keys.callerProof)
      verify(next(ProofBytes), keys.calleeProof)
      new Link(channel, when(secret.encrypts)(keys.cipher(isCaller = true)))
    } catch {
      case failure: Throwable =>
        channel.close()
        throw failure
    }
  }

  private def listen(host: String, ports: Range): ServerSocketChannel = {
    val address = InetAddress.getByName(host)
    def bind(port: Int) = {
      val socket = ServerSocketChannel.open()
      val bound = Try(socket.bind(new InetSocketAddress(address, port), MaxPending))
      if (bound.isSuccess) socket.configureBlocking(false) else socket.close()
      bound
    }
    val attempts = ports.iterator.map(bind).buffered
    val first = attempts.head
    attempts.find(_.isSuccess).map(_.get).getOrElse {
      throw new BindException(
        s"No port from ${ports.head} to ${ports.last} can be opened on $host " +
          s"(${first.failed.get.getMessage})")
    }
  }

  private def prepared(channel: SocketChannel): SocketChannel = {
    channel.configureBlocking(false)
    channel.setOption[java.lang.Boolean](StandardSocketOptions.TCP_NODELAY, true)
  }

  private def read(channel: SocketChannel, into: ByteBuffer): Boolean =
    if (channel.read(into) < 0) throw new EOFException("The connection was not admitted")
    else !into.hasRemaining

  // A new socket always has room for the few bytes of the handshake.
  private def write(channel: SocketChannel, bytes: Array[Byte]): Unit =
    if (channel.write(ByteBuffer.wrap(bytes)) < bytes.length) throw new IOException("Short write")

  private def verify(proof: Array[Byte], expected: Array[Byte]): Unit =
    if (!MessageDigest.isEqual(proof, expected))
      throw new IOException("The other end is not of this fit")
}
