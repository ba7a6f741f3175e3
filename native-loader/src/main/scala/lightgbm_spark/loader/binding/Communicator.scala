package lightgbm_spark.loader.binding

import java.nio.ByteBuffer

/** The workers of a fit, as one of them sees them. All make the same calls in the same order. */
private[lightgbm_spark] trait Communicator {
  def rank: Int
  def size: Int

  /**
   * Sends a message to every other worker, and receives one from each.
   *
   * @param outgoing by rank
   * @param incoming where to put the message of a rank, which has this many bytes
   */
  def exchange(outgoing: Int => ByteBuffer, incoming: (Int, Int) => ByteBuffer): Unit

  /** What each worker has for this one, by rank. */
  final def swap(outgoing: Int => Array[Double]): Seq[Array[Double]] = {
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

  final def gather(own: Array[Double]): Seq[Array[Double]] = swap(_ => own)

  /** Added in the order of the ranks, so that every worker has the same bits. */
  final def sum(own: Array[Double]): Array[Double] =
    gather(own).reduce((a, b) => Array.tabulate(a.length)(i => a(i) + b(i)))
}
