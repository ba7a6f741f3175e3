package lightgbm_spark.cluster

import scala.util.Try

import lightgbm_spark.DeviceUnavailableException
import lightgbm_spark.config.{Key, Keys, Settings}
import lightgbm_spark.loader._
import lightgbm_spark.util.{refuse, when}

/** Tells a task which library, device and threads it may use on its executor. */
private[lightgbm_spark] final class ExecutorEnv(cluster: Cluster, val share: ResourceShare) {
  private def sources = LibrarySource.all(cluster.libraryPath)

  def select(device: Device, settings: Settings): Either[Unavailable, Selection] = {
    def id(key: Key[Int]) = when(settings(key) >= 0 && device != Device.Cpu)(settings(key))
    def search(deviceId: Option[Int]) =
      LibrarySearch.select(DeviceRequest(device, id(Keys.GpuPlatformId), deviceId), sources)
    (id(Keys.GpuDeviceId), assignedGpu(device)) match {
      case (Some(asked), Some(assigned)) if asked != assigned =>
        refuse(
          s"${settings.origin(Keys.GpuDeviceId)} contradicts Spark, which gave this task GPU " +
            s"$assigned.")
      case (asked, assigned) => search(asked.orElse(assigned))
    }
  }

  /** Returns the executor's cores, capped by the container's CPU quota as the JVM reads it. */
  def cores: Int = {
    val available = Runtime.getRuntime.availableProcessors
    cluster.cores.fold(available)(_ min available)
  }

  def ncclPaths: Seq[String] = cluster.ncclPaths
  def modelLimit: ModelSizeLimit = cluster.modelLimit

  def threads(settings: Settings): Int =
    settings.get(Keys.NumThreads).filter(_ > 0).getOrElse(cores / share.coreShares max 1)

  /** Returns the environment for one of `tasks` tasks that share this executor's cores. */
  def sharedBy(tasks: Int): ExecutorEnv = new ExecutorEnv(cluster, share.copy(coreShares = tasks))

  def examine(): Doctor.Findings = Doctor.examine(sources, share.gpu.flatMap(index))

  private def assignedGpu(device: Device): Option[Int] =
    for (address <- share.gpu if device != Device.Cpu) yield {
      index(address).getOrElse(
        refuse(
          s"Spark gave this task the GPU $address, but the ${device.learner} needs its index."))
    }

  private def index(address: String): Option[Int] = Try(address.toInt).toOption
}

private[lightgbm_spark] object ExecutorEnv {

  /** `param` is the name of the Param that asked for the device. */
  def fail(missing: Unavailable, param: String = "deviceType"): Nothing =
    throw new DeviceUnavailableException(
      GpuMemoryAdvice.added(missing.message(Location.here.toString, param)))

  def warningsOf(found: Selection): Seq[String] =
    found.warnings.map(warning => s"On ${Location.here}: $warning")
}
