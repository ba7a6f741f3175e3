package lightgbm_spark.network

import java.net.SocketTimeoutException
import java.nio.channels.{SelectableChannel, Selector}

import scala.annotation.tailrec
import scala.concurrent.duration.Duration

/**
 * Lets a thread wait on many sockets, so that the network needs no thread of its own.
 *
 * @param pulse runs before every look at them. It throws in order to end the wait.
 */
private[lightgbm_spark] final class Waiter(pulse: () => Unit) extends AutoCloseable {
  private val selector = Selector.open()

  /** Repeats `attempt` until it has a value: when a socket is ready, and ten times a second. */
  def until[A](
      limit: Duration,
      interests: => Iterable[Waiter.Interest])(attempt: => Option[A]): A = {
    val start = System.nanoTime
    @tailrec def again(): A = {
      pulse()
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

  /** From any thread. */
  def wake(): Unit = selector.wakeup()

  override def close(): Unit = selector.close()

  private def sleep(interests: Iterable[Waiter.Interest]): Unit = {
    selector.keys.forEach(key => if (key.isValid) key.interestOps(0))
    interests.foreach { case (channel, operations) => channel.register(selector, operations) }
    selector.select(100)
    selector.selectedKeys.clear()
    if (Thread.interrupted()) throw new InterruptedException
  }
}

private[lightgbm_spark] object Waiter {
  type Interest = (SelectableChannel, Int)
}
