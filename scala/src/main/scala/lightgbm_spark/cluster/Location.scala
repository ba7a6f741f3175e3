package lightgbm_spark.cluster

import lightgbm_spark.shim.SparkExecutors
import org.apache.spark.SparkEnv

/**
 * Where a task runs.
 *
 * @param machine equal for the executors that see the same GPUs
 */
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
 * A worker's part of its executor.
 *
 * @param gpu the address of its GPU, unless it is left to choose
 * @param workers of this fit in its executor
 * @param coreShares into how many its executor's cores are divided
 */
private[lightgbm_spark] final case class ResourceShare(
    gpu: Option[String],
    workers: Int,
    coreShares: Int)

private[lightgbm_spark] object ResourceShare {
  def alone(gpu: Option[String]): ResourceShare = ResourceShare(gpu, workers = 1, coreShares = 1)
}
