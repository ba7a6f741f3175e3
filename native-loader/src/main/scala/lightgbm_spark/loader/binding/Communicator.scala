package lightgbm_spark.loader.binding

import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8

/** What a worker has sent to the others, and in how many collective operations. */
private[lightgbm_spark] final case class Traffic(bytesSent: Long, exchanges: Long) {
  def +(other: Traffic): Traffic = Traffic(bytesSent + other.bytesSent, exchanges + other.exchanges)
}

/** Connects one worker to the others of its fit. All must make the same calls in the same order. */
private[lightgbm_spark] trait Communicator {
  def rank: Int
  def size: Int
  def isEncrypted: Boolean
  def traffic: Traffic

  /** Throws if NCCL has failed, or if this worker should not wait for it any longer. */
  def watchNccl(waitedSeconds: Double, error: Option[String]): Unit

  /**
   * Sends `outgoing(rank)` to every other worker, and receives one message from each. `incoming`
   * takes the sender's rank and the message's size in bytes, and returns the buffer for it.
   */
  def exchange(outgoing: Int => ByteBuffer, incoming: (Int, Int) => ByteBuffer): Unit

  /** Sends `outgoing(rank)` to each worker. Returns what each one sent to this one, by rank. */
  final def allToAll(outgoing: Int => Array[Double]): Seq[Array[Double]] = {
    val received = new Array[ByteBuffer](size)
    exchange(
      { peer =>
        val values = outgoing(peer)
        val bytes = ByteBuffer.allocate(Math.multiplyExact(8, values.length))
        bytes.asDoubleBuffer.put(values)
        bytes
      },
      { (peer, bytes) =>
        received(peer) = ByteBuffer.allocate(bytes)
        received(peer).duplicate()
      }
    )
    Vector.tabulate(size) { peer =>
      if (peer == rank) outgoing(rank)
      else {
        val values = new Array[Double](received(peer).capacity / 8)
        received(peer).asDoubleBuffer.get(values)
        values
      }
    }
  }

  /** Returns the first worker's text on all workers. Only that one evaluates `text`. */
  final def broadcast(text: => String): String = allGather(if (rank == 0) text else "").head

  final def allGather(text: String): Seq[String] = {
    val all = Array.fill(size)(Array.emptyByteArray)
    all(rank) = text.getBytes(UTF_8)
    if (size > 1)
      exchange(
        _ => ByteBuffer.wrap(all(rank)),
        { (peer, length) =>
          all(peer) = new Array[Byte](length)
          ByteBuffer.wrap(all(peer))
        })
    all.toList.map(new String(_, UTF_8))
  }

  final def allGather(own: Array[Double]): Seq[Array[Double]] = allToAll(_ => own)

  /** Sums the workers' arrays in the order of their ranks, so that all get the same bits. */
  final def sum(own: Array[Double]): Array[Double] =
    allGather(own).reduce((a, b) => Array.tabulate(a.length)(i => a(i) + b(i)))
}
