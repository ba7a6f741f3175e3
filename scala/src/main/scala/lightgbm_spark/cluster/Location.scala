package lightgbm_spark.cluster

import lightgbm_spark.shim.SparkExecutors
import org.apache.spark.{SparkEnv, TaskContext}

/** Where a task runs. `machine` is equal for the executors that see the same GPUs. */
private[lightgbm_spark] final case class Location(executor: String, host: String, machine: String) {
  override def toString: String =
    if (executor == "driver") s"the local executor ($host)" else s"executor $executor ($host)"
}

private[lightgbm_spark] object Location {
  def here: Location = {
    val host = SparkExecutors.thisHost
    Location(
      SparkEnv.get.executorId,
      host,
      host + sys.env.get("CUDA_VISIBLE_DEVICES").fold("")("/" + _))
  }
}

/**
 * A worker's share of its executor, which runs `workers` workers of this fit and divides its cores
 * into `coreShares` parts. `gpu` is the address of its GPU, or None if it may choose one itself.
 */
private[lightgbm_spark] final case class ResourceShare(
    gpu: Option[String],
    workers: Int,
    coreShares: Int)

private[lightgbm_spark] object ResourceShare {

  /** The share of a task that has only what Spark gave it. Outside a task, that is no GPU. */
  def ofTask: ResourceShare = {
    val gpus = Option(TaskContext.get()).flatMap(_.resources().get("gpu"))
    ResourceShare(gpus.flatMap(_.addresses.headOption), workers = 1, coreShares = 1)
  }
}
