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

/** Where a [[Gate]] listens, and the rank of its owner. */
private[lightgbm_spark] final case class Address(host: String, port: Int, rank: Int) {
  override def toString: String = s"$host:$port"
}

/**
 * Listens on one address, and admits the callers that know the secret. The gate sends a challenge;
 * the caller answers with its rank, a nonce and its proof; the gate sends its own proof. It waits
 * for no caller, so a silent one delays nobody.
 */
private[lightgbm_spark] final class Gate(host: String, ports: Range, secret: Secret, rank: Int)
    extends AutoCloseable {
  private val server = Gate.listen(host, ports)
  private val strangers = mutable.Queue.empty[Stranger]

  def port: Int = server.socket.getLocalPort

  def interests: Seq[Waiter.Interest] =
    (server, SelectionKey.OP_ACCEPT) :: strangers.toList.map(_.channel -> SelectionKey.OP_READ)

  /** Those that have proven themselves since the last call, with their ranks. */
  def admit(): Seq[(Int, Link)] = {
    Iterator.fill(Gate.MostStrangers)(accept()).takeWhile(_ != null).foreach { channel =>
      if (strangers.size == Gate.MostStrangers) strangers.dequeue().channel.close()
      strangers.enqueue(new Stranger(channel))
    }
    val admitted = strangers.toList.flatMap(_.examine())
    strangers.dequeueAll(_.isSettled)
    admitted
  }

  override def close(): Unit = {
    strangers.dequeueAll(_ => true).foreach(_.channel.close())
    server.close()
  }

  /** Null if nobody is calling. Out of file descriptors, it frees that of the oldest stranger. */
  private def accept(): SocketChannel =
    try server.accept()
    catch {
      case _: IOException if strangers.nonEmpty =>
        strangers.dequeue().channel.close()
        null
    }

  private final class Stranger(val channel: SocketChannel) {
    private val challenge = Secret.random(NonceBytes)
    private val answer = ByteBuffer.allocate(4 + NonceBytes + ProofBytes)
    private var isGreeted = false
    var isSettled = false

    def examine(): Option[(Int, Link)] =
      try {
        if (!isGreeted) Gate.write(Gate.prepared(channel), challenge)
        isGreeted = true
        isSettled = Gate.read(channel, answer)
        if (isSettled) Some(welcome()) else None
      } catch {
        case _: IOException =>
          isSettled = true
          channel.close()
          None
      }

    private def welcome(): (Int, Link) = {
      val (caller, (nonce, proof)) = (answer.getInt(0), answer.array.drop(4).splitAt(NonceBytes))
      val agreement = secret.agree(caller, rank, challenge, nonce)
      Gate.verify(proof, agreement.callerProof)
      Gate.write(channel, agreement.calleeProof)
      caller -> new Link(
        channel,
        Some(agreement.seal(isCaller = false)).filter(_ => secret.encrypts))
    }
  }
}

private[lightgbm_spark] object Gate {
  private val MostStrangers = 1024

  /** Connects to a gate as `rank`. */
  def call(address: Address, secret: Secret, rank: Int, waiter: Waiter, limit: Duration): Link = {
    val target = new InetSocketAddress(InetAddress.getByName(address.host), address.port)
    val channel = SocketChannel.open()
    def await(operation: Int)(isDone: => Boolean): Unit =
      waiter.until(limit, Seq(channel -> operation))(Some(()).filter(_ => isDone))
    def next(count: Int): Array[Byte] = {
      val bytes = ByteBuffer.allocate(count)
      await(SelectionKey.OP_READ)(read(channel, bytes))
      bytes.array
    }
    try {
      prepared(channel).connect(target)
      await(SelectionKey.OP_CONNECT)(channel.finishConnect())
      val nonce = Secret.random(NonceBytes)
      val agreement = secret.agree(rank, address.rank, next(NonceBytes), nonce)
      write(channel, ByteBuffer.allocate(4).putInt(rank).array ++ nonce ++ agreement.callerProof)
      verify(next(ProofBytes), agreement.calleeProof)
      new Link(channel, Some(agreement.seal(isCaller = true)).filter(_ => secret.encrypts))
    } catch {
      case failure: Throwable =>
        channel.close()
        throw failure
    }
  }

  private def listen(host: String, ports: Range): ServerSocketChannel = {
    val address = InetAddress.getByName(host)
    def bind(port: Int) = {
      val server = ServerSocketChannel.open()
      val bound = Try(server.bind(new InetSocketAddress(address, port), MostStrangers))
      if (bound.isSuccess) server.configureBlocking(false) else server.close()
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

  // A new socket always has room for these few bytes.
  private def write(channel: SocketChannel, bytes: Array[Byte]): Unit =
    if (channel.write(ByteBuffer.wrap(bytes)) < bytes.length) throw new IOException("Short write")

  private def verify(proof: Array[Byte], expected: Array[Byte]): Unit =
    if (!MessageDigest.isEqual(proof, expected))
      throw new IOException("The other end is not of this fit")
}
