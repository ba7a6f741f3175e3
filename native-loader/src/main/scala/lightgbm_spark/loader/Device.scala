package lightgbm_spark.loader

/**
 * A value of LightGBM's `device_type`.
 *
 * @param learner what LightGBM's own messages call the learner of this device
 */
private[lightgbm_spark] sealed abstract class Device(
    val name: String,
    val learner: String,
    val technology: String)
    extends Product
    with Serializable

private[lightgbm_spark] object Device {
  case object Cpu extends Device("cpu", "CPU Tree Learner", "CPU")
  case object OpenCl extends Device("gpu", "GPU Tree Learner", "OpenCL")
  case object Cuda extends Device("cuda", "CUDA Tree Learner", "CUDA")

  val all: Seq[Device] = Seq(Cpu, OpenCl, Cuda)

  def named(name: String): Option[Device] = all.find(_.name == name)
}

/** A device, and which of its kind where the user or Spark has chosen one. */
private[lightgbm_spark] final case class DeviceRequest(
    device: Device,
    platformId: Option[Int] = None,
    deviceId: Option[Int] = None)

/**
 * The hardware that answers a request. The ids are LightGBM's, and -1 where they do not apply.
 *
 * @param count of the devices of its kind that this process sees
 */
private[lightgbm_spark] final case class Hardware(
    name: String,
    isGpu: Boolean,
    platformId: Int,
    deviceId: Int,
    count: Int = 1) {
  def ids: Range = deviceId until deviceId + count
}

private[lightgbm_spark] object Hardware {
  val Cpu: Hardware = Hardware("CPU", isGpu = false, platformId = -1, deviceId = -1)
}

/** Why a library or a device cannot be used, and what the user can do about it. */
private[lightgbm_spark] final case class Problem(reason: String, cure: Option[String] = None)

private[lightgbm_spark] object Problem {
  def apply(reason: String, cure: String): Problem = Problem(reason, Some(cure))
}
