package lightgbm_spark.loader.binding

import com.sun.jna.{NativeLibrary, NativeLong, Platform => Jna}

/** The C library's allocator. */
private[loader] object Allocator {

  /** Only glibc has it. */
  private lazy val trim =
    try Some(NativeLibrary.getInstance(Jna.C_LIBRARY_NAME).getFunction("malloc_trim"))
    catch { case _: UnsatisfiedLinkError => None }

  /**
   * Returns freed memory to the system. glibc keeps it for the thread that used it, so a later fit
   * on another thread would take as much again.
   */
  def releaseFreed(): Unit = trim.foreach(_.invokeInt(Array(new NativeLong(0))))
}
