package lightgbm_spark.loader

import com.sun.jna.{Native, Pointer}
import com.sun.jna.ptr.{IntByReference, LongByReference}
import lightgbm_spark.loader.binding.LightGBM

/**
 * Picks an OpenCL device through the loader that the library itself links. Runs in the probe's
 * process only. Left to itself, LightGBM takes the default device when an id is out of range.
 */
private[loader] object OpenClDevices {
  private val AllTypes = 0xffffffffL
  private val GpuType = 1L << 2
  private val TypeInfo = 0x1000
  private val NameInfo = 0x102b

  def find(library: LightGBM, request: DeviceRequest): Either[Problem, Hardware] =
    list(library) match {
      case Seq() =>
        Left(
          Problem(
            "no OpenCL device was found",
            "Install the GPU's OpenCL driver. NVIDIA's needs a file " +
              "/etc/OpenCL/vendors/nvidia.icd that holds the line libnvidia-opencl.so.1."
          ))
      case devices => choose(devices, request)
    }

  /** Picks the requested device. The default is the first GPU, or else the first device. */
  def choose(devices: Seq[Hardware], request: DeviceRequest): Either[Problem, Hardware] = {
    val gpusFirst = devices.sortBy(!_.isGpu)
    val platform = request.platformId.getOrElse(gpusFirst.head.platformId)
    gpusFirst
      .find(device =>
        device.platformId == platform && request.deviceId.forall(_ == device.deviceId))
      .map(found =>
        found.copy(count = devices.count(d => d.platformId == platform && d.isGpu == found.isGpu)))
      .toRight {
        val known = devices.map(d => s"platform ${d.platformId} device ${d.deviceId} is ${d.name}")
        Problem(
          s"OpenCL has no platform $platform${request.deviceId.fold("")(id => s" device $id")}",
          s"Correct gpu_platform_id and gpu_device_id: ${known.mkString("; ")}."
        )
      }
  }

  private def list(library: LightGBM): Seq[Hardware] = {
    def call(name: String, arguments: AnyRef*): Boolean =
      library.function(name).exists(_.invokeInt(arguments.toArray) == 0)
    def handles(name: String, leading: AnyRef*): Seq[(Pointer, Int)] = {
      val (out, count) = (new Array[Pointer](64), new IntByReference)
      val found = call(name, leading ++ Seq[AnyRef](Int.box(out.length), out, count): _*)
      if (found) out.take(count.getValue).toList.zipWithIndex else Nil
    }
    for {
      (platform, platformId) <- handles("clGetPlatformIDs")
      (device, deviceId) <- handles("clGetDeviceIDs", platform, Long.box(AllTypes))
    } yield {
      val (name, kind) = (new Array[Byte](1024), new LongByReference)
      call("clGetDeviceInfo", device, Int.box(NameInfo), Long.box(name.length.toLong), name, null)
      call("clGetDeviceInfo", device, Int.box(TypeInfo), Long.box(8L), kind, null)
      Hardware(Native.toString(name).trim, (kind.getValue & GpuType) != 0, platformId, deviceId)
    }
  }
}
