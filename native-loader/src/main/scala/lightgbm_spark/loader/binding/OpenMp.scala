package lightgbm_spark.loader.binding

import com.sun.jna.{NativeLibrary, Platform => Jna}

/** Configures GNU OpenMP, which reads the environment once, when the first library loads it. */
private[loader] object OpenMp {
  private val SpinCount = 200

  /**
   * By default, a thread that waits for the others spins for milliseconds. If another process needs
   * the cores, it spins on the very core that they wait for, and boosting gets many times slower. A
   * user's own setting is left alone.
   */
  def limitSpinning(): Unit =
    if (Jna.isLinux && !sys.env.contains("OMP_WAIT_POLICY")) {
      val overwrite = Int.box(0)
      NativeLibrary
        .getInstance(Jna.C_LIBRARY_NAME)
        .getFunction("setenv")
        .invokeInt(Array("GOMP_SPINCOUNT", SpinCount.toString, overwrite))
    }
}
