package lightgbm_spark.training

import scala.util.Try

import lightgbm_spark.loader._
import lightgbm_spark.plan.{Settings, refuse}
import lightgbm_spark.scheduling.{Seat, Site}

/** The machine on which a task finds itself, and its part of it. */
private[lightgbm_spark] final class Executor(cluster: Cluster, val seat: Seat) {
  private def sources = LibrarySource.all(cluster.libraryPath)

  def select(device: Device, settings: Settings): Either[Unavailable, Selection] = {
    def id(key: String) = settings.int(key).filter(_ >= 0 && device != Device.Cpu)
    def search(deviceId: Option[Int]) =
      LibrarySearch.select(DeviceRequest(device, id("gpu_platform_id"), deviceId), sources)
    (id("gpu_device_id"), assignedGpu(device)) match {
      case (Some(asked), Some(assigned)) if asked != assigned =>
        refuse(
          s"${settings.origin("gpu_device_id")} contradicts Spark, which gave this task GPU " +
            s"$assigned.")
      case (asked, assigned) => search(asked.orElse(assigned))
    }
  }

  /** Its cores, as far as the container's CPU quota allows, which the JVM has read. */
  def cores: Int = {
    val available = Runtime.getRuntime.availableProcessors
    cluster.cores.fold(available)(_ min available)
  }

  def modelLimit: ModelLimit = cluster.modelLimit

  def threads(settings: Settings): Int =
    settings.int("num_threads").filter(_ > 0).getOrElse(cores / seat.coreShares max 1)

  /** For a task beside which so many like it run, itself included. */
  def sharedBy(tasks: Int): Executor = new Executor(cluster, seat.copy(coreShares = tasks))

  def examine(): Doctor.Findings = Doctor.examine(sources, seat.gpu.flatMap(index))

  private def assignedGpu(device: Device): Option[Int] =
    seat.gpu.filter(_ => device != Device.Cpu).map { address =>
      index(address).getOrElse(
        refuse(
          s"Spark gave this task the GPU $address, but the ${device.learner} needs its index."))
    }

  private def index(address: String): Option[Int] = Try(address.toInt).toOption
}

private[lightgbm_spark] object Executor {
  def warningsOf(found: Selection): Seq[String] =
    found.warnings.map(warning => s"On ${Site.here}: $warning")
}
