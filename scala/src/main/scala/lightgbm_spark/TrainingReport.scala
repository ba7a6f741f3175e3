package lightgbm_spark

/**
 * Describes how a model was trained. It is saved with the model. The report classes have no public
 * constructor and no extractor, so that later releases can add fields.
 *
 * @param device the device that grew the trees: cpu, gpu or cuda
 * @param parallelism how the work was split among workers; serial when there was one
 * @param autoReason why `auto` chose this device or this parallelism
 * @param transport what carried the histograms between several workers: nccl or jvm
 * @param transportReason why it was that one
 * @param seconds the duration of each phase, in the order in which they ran
 * @param bestIteration how many iterations early stopping kept
 * @param recoveries why each earlier attempt failed
 * @param resumedRounds how many rounds the last attempt took from a checkpoint
 * @param inactiveSettings the given settings that LightGBM left unused, each with the reason
 */
final class TrainingReport private[lightgbm_spark] (
    val device: String,
    val parallelism: String,
    val workers: Seq[WorkerReport],
    val autoReason: Option[String],
    val transport: Option[String],
    val transportReason: Option[String],
    val seconds: Map[String, Double],
    val history: Seq[MetricHistory],
    val bestIteration: Option[Int],
    val recoveries: Seq[String],
    val resumedRounds: Int,
    val inactiveSettings: Map[String, String])
    extends Serializable {
  override def toString: String =
    f"TrainingReport($device, ${seconds.values.sum}%.2f s, ${workers.mkString(", ")})"
}

/**
 * Describes where one worker ran and what it did.
 *
 * @param deviceName the name of the hardware, as its device driver reports it
 * @param libraryHash the SHA-256 of the library's file
 * @param rows the number of training rows on this worker
 * @param deviceId the index of the worker's GPU
 * @param binBytes the GPU memory that the binned rows take, on cuda
 * @param bytesSent the bytes sent to the other workers, in `exchanges` collective operations
 */
final class WorkerReport private[lightgbm_spark] (
    val host: String,
    val deviceName: String,
    val learner: String,
    val library: String,
    val libraryHash: String,
    val rows: Long,
    val executor: Option[String],
    val threads: Option[Int],
    val deviceId: Option[Int],
    val binBytes: Option[Long],
    val bytesSent: Long,
    val exchanges: Long)
    extends Serializable {
  override def toString: String = s"$host: $rows rows on $deviceName with the $learner of $library"
}

/** A metric's value in each round that measured it. `dataSet` is training or validation. */
final class MetricHistory private[lightgbm_spark] (
    val dataSet: String,
    val metric: String,
    val values: Seq[Double])
    extends Serializable {
  override def toString: String = s"$dataSet $metric: ${values.mkString(", ")}"
}
