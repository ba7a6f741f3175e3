package lightgbm_spark.util

import java.util.concurrent.{Callable, ExecutionException, Executors, Future, TimeUnit}

import scala.collection.mutable

/**
 * Maps an iterator on several threads, a few items ahead of its reader. Only the reader's thread
 * advances the input, as Spark's iterators require. Closing waits for the threads to end.
 */
private[lightgbm_spark] final class ParallelMap(threads: Int) extends AutoCloseable {
  private val pool = Executors.newFixedThreadPool(threads, new Thread(_, "lightgbm-spark helper"))

  def apply[A, B](items: Iterator[A])(convert: A => B): Iterator[B] = new Iterator[B] {
    private val ahead = mutable.Queue.empty[Future[B]]

    override def hasNext: Boolean = ahead.nonEmpty || items.hasNext

    override def next(): B = {
      while (ahead.size < threads && items.hasNext) {
        val item = items.next()
        ahead += pool.submit((() => convert(item)): Callable[B])
      }
      try ahead.dequeue().get()
      catch { case failure: ExecutionException => throw failure.getCause }
    }
  }

  /** It waits even if interrupted, since the threads may write to memory that is freed next. */
  override def close(): Unit = {
    pool.shutdownNow()
    var wasInterrupted = false
    while (!pool.isTerminated)
      try pool.awaitTermination(1, TimeUnit.DAYS)
      catch { case _: InterruptedException => wasInterrupted = true }
    if (wasInterrupted) Thread.currentThread.interrupt()
  }
}
