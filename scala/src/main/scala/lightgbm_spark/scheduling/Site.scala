package lightgbm_spark.scheduling

import org.apache.spark.SparkEnv

/**
 * Where a task runs.
 *
 * @param machine equal for the executors that see the same GPUs
 */
private[lightgbm_spark] final case class Site(executor: String, host: String, machine: String) {
  override def toString: String =
    if (executor == "driver") s"the local executor ($host)" else s"executor $executor ($host)"
}

private[lightgbm_spark] object Site {
  def here: Site = {
    val host = SparkEnv.get.blockManager.blockManagerId.host
    Site(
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
private[lightgbm_spark] final case class Seat(gpu: Option[String], workers: Int, coreShares: Int)

private[lightgbm_spark] object Seat {
  def alone(gpu: Option[String]): Seat = Seat(gpu, workers = 1, coreShares = 1)
}
