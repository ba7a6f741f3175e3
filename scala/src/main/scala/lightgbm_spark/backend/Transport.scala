package lightgbm_spark.backend

import lightgbm_spark.cluster.Cluster
import lightgbm_spark.util.when

/**
 * What carries the histograms between several workers, and why. `isFallback` says that NCCL was
 * there and allowed, but did not work.
 */
private[lightgbm_spark] final case class Transport(
    name: String,
    reason: String,
    isFallback: Boolean = false) {
  def warning: Option[String] = when(isFallback)(
    s"The workers exchanged their data through the JVM, since $reason. Set " +
      s"${Cluster.NcclPathKey} to an empty text if NCCL should not be tried.")
}
