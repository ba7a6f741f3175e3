package lightgbm_spark

/**
 * How a model was trained. It is saved with the model.
 *
 * These classes have no public constructor and no extractor, so that they can gain fields.
 *
 * @param device cpu, gpu or cuda: the one that grew the trees
 * @param parallelism how the work was split among workers; serial when there was one
 * @param autoReason why `auto` chose as it did, as the device or as the parallelism
 * @param seconds by phase, in their order
 * @param bestIteration how many iterations early stopping kept
 * @param recoveries why each earlier attempt ended
 * @param resumedRounds the rounds that the last attempt took from a checkpoint
 * @param inactiveSettings those that were given and that LightGBM left unused, each with the reason
 */
final class TrainingReport private[lightgbm_spark] (
    val device: String,
    val parallelism: String,
    val workers: Seq[WorkerReport],
    val autoReason: Option[String],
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
 * @param deviceName the card, as its driver names it
 * @param libraryHash the SHA-256 of the library's file
 * @param rows its training rows
 * @param deviceId of its GPU
 * @param binBytes of its GPU that the bins take, on cuda
 * @param bytesSent to the other workers, in `exchanges` collectives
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

/**
 * @param dataSet training or validation
 * @param values one for each round in which the metric was measured
 */
final class MetricHistory private[lightgbm_spark] (
    val dataSet: String,
    val metric: String,
    val values: Seq[Double])
    extends Serializable {
  override def toString: String = s"$dataSet $metric: ${values.mkString(", ")}"
}
