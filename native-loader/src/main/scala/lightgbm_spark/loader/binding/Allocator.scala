package lightgbm_spark.loader.binding

import java.util.concurrent.atomic.AtomicInteger

import com.sun.jna.{NativeLibrary, NativeLong, Platform => Jna}

/** Calls the C library's allocator, so that an executor does not keep a finished fit's memory. */
private[loader] object Allocator {
  private val running = new AtomicInteger

  /** Only glibc has `malloc_trim`. */
  private lazy val trim =
    try Some(NativeLibrary.getInstance(Jna.C_LIBRARY_NAME).getFunction("malloc_trim"))
    catch { case _: UnsatisfiedLinkError => None }

  /**
   * Returns freed memory to the system. glibc keeps it for the thread that used it, so a later fit
   * on another thread would take as much again.
   */
  def releaseFreed(): Unit = trim.foreach(_.invokeInt(Array(new NativeLong(0))))

  /** Releases once no thread is in such a `body`, since it stalls those that still allocate. */
  def releasingAfterLast[A](body: => A): A = {
    running.incrementAndGet()
    try body
    finally if (running.decrementAndGet() == 0) releaseFreed()
  }
}
