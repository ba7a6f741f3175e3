package lightgbm_spark.network

import java.io.{EOFException, IOException}
import java.nio.ByteBuffer
import java.nio.channels.{SelectionKey, SocketChannel}
import java.util.ArrayDeque

import lightgbm_spark.util.when

/** Sends and receives length-prefixed messages on an authenticated socket. No call blocks. */
private[lightgbm_spark] final class Link private[network] (
    channel: SocketChannel,
    cipher: Option[RecordCipher])
    extends AutoCloseable {
  // NIO copies a whole heap buffer on each call, however little is sent, so pieces are small.
  private val pieceBytes = if (cipher.isEmpty) 1 << 20 else 1 << 16
  private val outgoing = new ArrayDeque[ByteBuffer]
  private var header = ByteBuffer.allocate(4)
  private var body = Option.empty[ByteBuffer]
  private var record = Option.empty[ByteBuffer]
  private var sent = 0L
  private var received = 0L

  def isEncrypted: Boolean = cipher.nonEmpty
  def bytesSent: Long = sent
  def bytesReceived: Long = received

  /** Queues a message, which must stay as it is until [[flush]] has returned true. */
  def send(message: ByteBuffer): Unit =
    for (part <- Seq(ByteBuffer.allocate(4).putInt(0, message.remaining), message.duplicate())) {
      while (part.hasRemaining) {
        val piece = nextPiece(part)
        part.position(part.position() + piece.remaining)
        outgoing.add(cipher.fold(piece)(_.encrypt(piece)))
      }
    }

  /** Writes as much as the socket takes, and returns whether the queue is now empty. */
  def flush(): Boolean = {
    var isBlocked = false
    while (!outgoing.isEmpty && !isBlocked) {
      // Two pieces are written at once, so that a length and a short message share a packet.
      val queued = outgoing.iterator
      val pieces = Array.fill(outgoing.size min 2)(queued.next())
      sent += channel.write(pieces)
      pieces.foreach(piece => if (piece.hasRemaining) isBlocked = true else outgoing.remove())
    }
    !isBlocked
  }

  /** Returns the next message once it is complete. `place` gives a buffer for its size. */
  def receive(place: Int => ByteBuffer): Option[ByteBuffer] = {
    if (body.isEmpty && fill(header)) {
      val size = header.getInt(0)
      body = Some(size).filter(_ >= 0).map(place).filter(_.remaining == size)
      if (body.isEmpty) throw new IOException(s"A message of $size bytes came out of turn")
    }
    body.filter(fill).map { whole =>
      header = ByteBuffer.allocate(4)
      body = None
      whole
    }
  }

  /** Returns the socket events that a [[Poller]] should wait for before the next call. */
  def interest(wantsMessage: Boolean): Poller.Interest = channel ->
    ((if (wantsMessage) SelectionKey.OP_READ else 0) |
      (if (outgoing.isEmpty) 0 else SelectionKey.OP_WRITE))

  /** Tells the other end that nothing more will come, and goes on listening. */
  def shutdownOutput(): Unit = channel.shutdownOutput()

  override def close(): Unit = channel.close()

  private def fill(target: ByteBuffer): Boolean = {
    var isBlocked = false
    while (target.hasRemaining && !isBlocked) cipher match {
      case None =>
        val count = read(nextPiece(target))
        target.position(target.position() + count)
        isBlocked = count == 0
      case Some(keys) =>
        val next =
          record.getOrElse(ByteBuffer.allocate(nextPiece(target).remaining + RecordCipher.TagBytes))
        read(next)
        isBlocked = next.hasRemaining
        record = when(isBlocked)(next)
        if (!isBlocked) keys.decrypt(next.array, target)
    }
    !isBlocked
  }

  private def read(into: ByteBuffer): Int = {
    val count = channel.read(into)
    if (count < 0) throw new EOFException("The connection was closed")
    received += count
    count
  }

  private def nextPiece(buffer: ByteBuffer): ByteBuffer = {
    val piece = buffer.slice()
    piece.limit(piece.remaining min pieceBytes)
    piece
  }
}
