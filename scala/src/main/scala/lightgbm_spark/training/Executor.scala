package lightgbm_spark.training

import scala.util.Try

import lightgbm_spark.loader._
import lightgbm_spark.plan.{Settings, refuse}
import org.apache.spark.{SparkEnv, TaskContext}

/** The machine on which a task finds itself. */
private[lightgbm_spark] final class Executor(cluster: Cluster) {
  def select(device: Device, settings: Settings): Either[Unavailable, Selection] = {
    def id(key: String) = settings.int(key).filter(_ >= 0 && device != Device.Cpu)
    val deviceId = (id("gpu_device_id"), assignedGpu(device)) match {
      case (Some(asked), Some(assigned)) if asked != assigned =>
        refuse(
          s"${settings.origin("gpu_device_id")} contradicts Spark, which gave this task GPU " +
            s"$assigned.")
      case (asked, assigned) => asked.orElse(assigned)
    }
    LibrarySearch.select(
      DeviceRequest(device, id("gpu_platform_id"), deviceId),
      LibrarySource.all(cluster.libraryPath))
  }

  def threads(settings: Settings): Int = {
    val available = Runtime.getRuntime.availableProcessors
    settings
      .int("num_threads")
      .filter(_ > 0)
      .getOrElse(cluster.cores.fold(available)(_ min available))
  }

  private def assignedGpu(device: Device): Option[Int] =
    TaskContext
      .get()
      .resources()
      .get("gpu")
      .filter(_ => device != Device.Cpu)
      .flatMap(_.addresses.headOption)
      .map { address =>
        Try(address.toInt).getOrElse(refuse(
          s"Spark gave this task the GPU $address, but the ${device.learner} needs its index."))
      }
}

private[lightgbm_spark] object Executor {
  def host: String = SparkEnv.get.blockManager.blockManagerId.host

  def warningsOf(found: Selection): Seq[String] =
    found.warnings.map(warning => s"On $place: $warning")

  def place: String = SparkEnv.get.executorId match {
    case "driver" => s"the local executor ($host)"
    case id => s"executor $id ($host)"
  }
}
