package lightgbm_spark.network

import java.net.SocketTimeoutException
import java.nio.channels.{SelectableChannel, Selector}

import scala.annotation.tailrec
import scala.concurrent.duration.Duration

import lightgbm_spark.util.when

/**
 * Lets one thread wait on many sockets, so that the network needs no thread of its own. `heartbeat`
 * runs before each check of the sockets, and can end the wait by throwing.
 */
private[lightgbm_spark] final class Poller(val heartbeat: () => Unit) extends AutoCloseable {
  private val selector = Selector.open()

  /** Retries `attempt` until it has a value: when a socket is ready, and ten times a second. */
  def until[A](
      limit: Duration,
      interests: => Iterable[Poller.Interest])(attempt: => Option[A]): A = {
    val start = System.nanoTime
    @tailrec def again(): A = {
      heartbeat()
      attempt match {
        case Some(value) => value
        case None if limit.isFinite && System.nanoTime - start > limit.toNanos =>
          throw new SocketTimeoutException(s"No answer within ${limit.toMillis / 1000.0} s")
        case None =>
          sleep(interests)
          again()
      }
    }
    again()
  }

  def await(limit: Duration, interests: => Iterable[Poller.Interest])(isDone: => Boolean): Unit =
    until(limit, interests)(when(isDone)(()))

  /** Makes the waiting thread check again at once. Any thread may call this. */
  def wake(): Unit = selector.wakeup()

  override def close(): Unit = selector.close()

  private def sleep(interests: Iterable[Poller.Interest]): Unit = {
    selector.keys.forEach(key => if (key.isValid) key.interestOps(0))
    interests.foreach { case (channel, operations) => channel.register(selector, operations) }
    selector.select(100)
    selector.selectedKeys.clear()
    if (Thread.interrupted()) throw new InterruptedException
  }
}

private[lightgbm_spark] object Poller {
  type Interest = (SelectableChannel, Int)
}
