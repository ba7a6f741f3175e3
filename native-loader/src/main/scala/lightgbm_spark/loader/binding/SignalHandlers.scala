package lightgbm_spark.loader.binding

import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit.MILLISECONDS

import com.sun.jna.{NativeLibrary, Platform => Jna}

/**
 * Restores the JVM's signal handlers. An OpenCL driver's compiler, LLVM, installs its own, but the
 * JVM raises SIGSEGV and SIGFPE in its ordinary work and dies silently without its handlers.
 */
private[loader] object SignalHandlers {
  private lazy val sigaction =
    NativeLibrary.getInstance(Jna.C_LIBRARY_NAME).getFunction("sigaction")

  /** The JVM's handlers, read only once: a later read might see those of a concurrent fit. */
  private lazy val own: Seq[(Int, Array[Long])] =
    (1 to 31).map(signal => signal -> current(signal)).filter { case (_, action) => action(0) != 0 }

  /**
   * Restores the handlers after `body`, and also while it runs, since it takes seconds and other
   * tasks go on. LLVM installs its handlers only once.
   */
  def restoredAfter[A](body: => A): A = {
    val handlers = own
    val isDone = new CountDownLatch(1)
    def restore(): Unit = handlers.foreach { case (signal, action) =>
      sigaction.invokeInt(Array(Int.box(signal), action, null))
    }
    val keeper = new Thread(
      () => while (!isDone.await(1, MILLISECONDS)) restore(),
      "lightgbm-spark signal handlers")
    keeper.start()
    try body
    finally {
      isDone.countDown()
      restore()
    }
  }

  /** Reads a `struct sigaction`, which begins with the handler's address on Linux and macOS. */
  def current(signal: Int): Array[Long] = {
    val action = new Array[Long](32)
    sigaction.invokeInt(Array(Int.box(signal), null, action))
    action
  }
}
