package lightgbm_spark.loader

import com.sun.jna.{Native, NativeLibrary}
import com.sun.jna.ptr.{IntByReference, PointerByReference}

/** Asks NVIDIA's driver for a GPU. Runs in the probe's process only. */
private[loader] object CudaDriver {
  private val InstallDriver =
    "Run the executors on machines with an NVIDIA GPU and its driver; a container must be given " +
      "the GPU (`--gpus all`)."

  def find(request: DeviceRequest): Either[Problem, Hardware] =
    try {
      val driver = NativeLibrary.getInstance("libcuda.so.1")
      def call(name: String, arguments: AnyRef*): Either[Problem, Unit] = {
        val status = driver.getFunction(name).invokeInt(arguments.toArray)
        if (status == 0) Right(())
        else {
          val text = new PointerByReference
          driver.getFunction("cuGetErrorString").invokeInt(Array(Int.box(status), text))
          val reason = Option(text.getValue).fold(s"error $status")(_.getString(0))
          Left(Problem(s"NVIDIA's driver says: $reason", InstallDriver))
        }
      }
      val ordinal = request.deviceId.getOrElse(0)
      val (count, device, name) = (new IntByReference, new IntByReference, new Array[Byte](256))
      for {
        _ <- call("cuInit", Int.box(0))
        _ <- call("cuDeviceGetCount", count)
        _ <- Either.cond(
          ordinal < count.getValue,
          (),
          Problem(
            s"GPU $ordinal was asked for, but CUDA sees ${count.getValue}",
            "Check gpu_device_id, CUDA_VISIBLE_DEVICES and Spark's GPU discovery script.")
        )
        _ <- call("cuDeviceGet", device, Int.box(ordinal))
        _ <- call("cuDeviceGetName", name, Int.box(name.length), Int.box(device.getValue))
      } yield Hardware(
        Native.toString(name),
        isGpu = true,
        platformId = -1,
        ordinal,
        count.getValue)
    } catch {
      case _: UnsatisfiedLinkError =>
        Left(Problem("there is no NVIDIA driver (libcuda.so.1)", InstallDriver))
    }
}
