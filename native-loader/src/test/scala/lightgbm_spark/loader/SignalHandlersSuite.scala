package lightgbm_spark.loader

import lightgbm_spark.loader.binding.SignalHandlers
import org.scalatest.funsuite.AnyFunSuite

class SignalHandlersSuite extends AnyFunSuite {
  private def handlers = Seq(4, 8, 11).map(SignalHandlers.current(_)(0)) // SIGILL, SIGFPE, SIGSEGV

  test("the JVM keeps its signal handlers through a fit with a real OpenCL driver") {
    val before = handlers
    val found = LibrarySearch
      .select(DeviceRequest(Device.OpenCl), Seq(LibrarySource.Bundled))
      .fold(why => fail(s"No OpenCL device works here. `make test` installs PoCL. $why"), identity)
    assert(
      SignalHandlers.restoredAfter(ProbeMain.trial(found.library, "device_type=gpu", "")).isRight)
    assert(handlers == before)
  }
}
