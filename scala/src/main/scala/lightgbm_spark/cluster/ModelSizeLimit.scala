package lightgbm_spark.cluster

import lightgbm_spark.util.when
import org.apache.spark.{SparkConf, SparkEnv}

/** The size of the largest model that can go from a worker to the driver, and what limits it. */
private[lightgbm_spark] final case class ModelSizeLimit(driverHeap: Long, resultBytes: Long) {
  private val Largest = Int.MaxValue - 9L

  /**
   * Lists each setting that limits the model, with its size and the bytes that it needs for each
   * byte of the model. It must run on an executor.
   */
  private def limits: Seq[(String, Long, Double)] = {
    // In transit a model is held several times over, beside the last checkpoint and Spark's cache.
    val heaps =
      if (SparkEnv.get.executorId == "driver") Seq(("spark.driver.memory", driverHeap, 10.0))
      else
        Seq(
          ("spark.driver.memory", driverHeap, 8.0),
          ("spark.executor.memory", Runtime.getRuntime.maxMemory, 6.0))
    heaps ++ when(resultBytes > 0)(("spark.driver.maxResultSize", resultBytes, 1.1))
  }

  def bytes: Long = limits.map { case (_, size, factor) => (size / factor).toLong }.min min Largest

  /** Tells the user which settings to raise for a model of `needed` bytes. */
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
