package lightgbm_spark.loader.binding

import com.sun.jna.{NativeLibrary, NativeLong, Platform => Jna}

/** Calls the C library's allocator, so that an executor does not keep a finished fit's memory. */
private[loader] object Allocator {

  /** Only glibc has `malloc_trim`. */
  private lazy val trim =
    try Some(NativeLibrary.getInstance(Jna.C_LIBRARY_NAME).getFunction("malloc_trim"))
    catch { case _: UnsatisfiedLinkError => None }

  /**
   * Returns freed memory to the system. glibc keeps it for the thread that used it, so a later fit
   * on another thread would take as much again.
   */
  def releaseFreed(): Unit = trim.foreach(_.invokeInt(Array(new NativeLong(0))))
}
