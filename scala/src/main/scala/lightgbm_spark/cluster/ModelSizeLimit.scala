package lightgbm_spark.cluster

import lightgbm_spark.util.when
import org.apache.spark.{SparkConf, SparkEnv}

/** The size of the largest model that can go from a worker to the driver, and what limits it. */
private[lightgbm_spark] final case class ModelSizeLimit(driverHeap: Long, resultBytes: Long) {
  private val Largest = Int.MaxValue - 9L

  /** On an executor: the bytes that each setting allows, with the heap or size that it must be. */
  private def limits: Seq[(String, Long, Double)] = {
    // On its way a model is held several times over, beside the last checkpoint and Spark's cache.
    val heaps =
      if (SparkEnv.get.executorId == "driver") Seq(("spark.driver.memory", driverHeap, 10.0))
      else
        Seq(
          ("spark.driver.memory", driverHeap, 8.0),
          ("spark.executor.memory", Runtime.getRuntime.maxMemory, 6.0))
    heaps ++ when(resultBytes > 0)(("spark.driver.maxResultSize", resultBytes, 1.1))
  }

  def bytes: Long = limits.map { case (_, size, factor) => (size / factor).toLong }.min min Largest

  /** What to do for a model of so many bytes. */
  def cure(needed: Long, less: String = "grow fewer trees or leaves"): String =
    if (needed > Largest) s"No setting allows more than 2 GB, so $less."
    else
      limits
        .collect {
          case (key, size, factor) if needed * factor > size =>
            s"$key to at least ${(needed * factor * 1.15).toLong >> 20}m"
        }
        .mkString("Set ", " and ", s", or $less.")
}

private[lightgbm_spark] object ModelSizeLimit {
  def of(conf: SparkConf): ModelSizeLimit =
    ModelSizeLimit(
      Runtime.getRuntime.maxMemory,
      conf.getSizeAsBytes("spark.driver.maxResultSize", "1g"))
}
