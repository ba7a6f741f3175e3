package lightgbm_spark.config

import lightgbm_spark.loader.Device
import lightgbm_spark.util.refuse

/** The devices that a fit may use, in the order of preference. Only `auto` has more than one. */
private[lightgbm_spark] final case class DeviceSetting(candidates: List[Device]) {
  def isAuto: Boolean = candidates.size > 1

  def learnerWords: String = if (isAuto) "any Tree Learner" else s"the ${candidates.head.learner}"
}

private[lightgbm_spark] object DeviceSetting {
  def of(setting: Setting): DeviceSetting = setting.value match {
    case "auto" => DeviceSetting(List(Device.Cuda, Device.OpenCl, Device.Cpu))
    case name =>
      val device = Device
        .named(name)
        .getOrElse(refuse(s"${setting.origin}: the device must be cpu, gpu, cuda or auto."))
      DeviceSetting(List(device))
  }
}
