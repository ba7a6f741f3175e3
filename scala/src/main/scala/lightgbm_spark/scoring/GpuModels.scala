package lightgbm_spark.scoring

import java.util.{Timer, TimerTask}

import scala.collection.mutable
import scala.util.Try

import lightgbm_spark.loader.binding.CudaPredictor

/**
 * The models that this JVM has copied to a GPU. All tasks share one copy of each, which is freed
 * once it has been idle for a while. A failure to make the copy is remembered for as long.
 */
private[scoring] object GpuModels {
  private val IdleMillis = 5000L

  private final class Entry(open: () => CudaPredictor) {
    lazy val predictor: Try[CudaPredictor] = Try(open())
    var users = 0
    var isIdle = false
  }

  private val entries = mutable.Map.empty[AnyRef, Entry]
  private lazy val timer = new Timer("lightgbm-spark GPU models", true)

  def has(key: AnyRef): Boolean = synchronized(entries.contains(key))

  def using[A](key: AnyRef, open: () => CudaPredictor)(body: CudaPredictor => A): A = {
    val entry = synchronized {
      if (!has(key)) {
        entries(key) = new Entry(open)
        freeWhenIdle(key)
      }
      entries(key).users += 1
      entries(key).isIdle = false
      entries(key)
    }
    try body(entry.predictor.get)
    finally synchronized(entry.users -= 1)
  }

  private def freeWhenIdle(key: AnyRef): Unit = {
    val check = new TimerTask {
      override def run(): Unit = {
        val unused = GpuModels.synchronized {
          val entry = entries(key)
          val wasIdle = entry.isIdle
          entry.isIdle = entry.users == 0
          if (wasIdle) entries.remove(key) else None
        }
        for (entry <- unused) {
          cancel()
          entry.predictor.map(_.close())
        }
      }
    }
    timer.schedule(check, IdleMillis, IdleMillis)
  }
}
