package lightgbm_spark.training

import lightgbm_spark.data.Bins
import lightgbm_spark.loader.NativeBooster
import lightgbm_spark.plan.refuse
import org.apache.spark.{SparkConf, SparkEnv}

/** The size of the largest model that can go from a worker to the driver, and what limits it. */
private[lightgbm_spark] final case class ModelLimit(driverHeap: Long, resultBytes: Long) {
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
    heaps ++ Seq(("spark.driver.maxResultSize", resultBytes, 1.1)).filter(_ => resultBytes > 0)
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

private[lightgbm_spark] object ModelLimit {
  def of(conf: SparkConf): ModelLimit =
    ModelLimit(
      Runtime.getRuntime.maxMemory,
      conf.getSizeAsBytes("spark.driver.maxResultSize", "1g"))
}

/**
 * Ends a fit whose model is going to be too large, as soon as that shows. The settings give only an
 * upper bound, since trees may stay small, so the trees are measured as they come.
 *
 * @param earlierBytes of the trees that the booster was given to go on from
 */
private[training] final class ModelGrowth(
    job: Job,
    bins: Bins,
    booster: NativeBooster,
    limit: ModelLimit,
    earlierBytes: Long) {
  private val most = limit.bytes

  /** No leaf takes more, with its split's set of categories as text. */
  private val leafBytes = 200 + bins.largestCategory.fold(0L)(_._2 / 16 + 400L)
  private val roundBytes =
    job.shape.outputs * (job.plan.settings.int("num_leaves").get * leafBytes + 400)
  private lazy val ofNoTree = booster.textBytes(booster.iterations)

  // Measuring takes time, so it is done about 64 times on the way to the limit.
  private val stride = (most / 64 / roundBytes max 1 min Int.MaxValue.toLong).toInt
  private var measured = booster.iterations
  private var bytes = earlierBytes

  def check(roundsLeft: Int): Unit = if (booster.iterations - measured >= stride) {
    val latest = booster.textBytes(booster.iterations - 1) - ofNoTree
    bytes += (booster.iterations - measured) * latest
    measured = booster.iterations
    val expected = ofNoTree + bytes + roundsLeft * latest
    // Until a quarter of the limit is taken, or with early stopping, it may yet come out smaller.
    val isCertain = ofNoTree + bytes > most || bytes > most / 4 && job.plan.patience.isEmpty
    if (expected > most && isCertain)
      refuse(s"After $measured iterations the model has ${bytes >> 20} MiB. It would grow to about " +
        s"${expected >> 20} MiB, but there is room for ${most >> 20}. ${limit.cure(expected)}$blame")
  }

  /** The trees that were not measured may have been larger. */
  def requireRoom(text: String): Unit =
    if (text.length > most * 1.1)
      refuse(
        s"The model has ${text.length >> 20} MiB, but there is room for ${most >> 20}. " +
          limit.cure(text.length.toLong))

  private def blame =
    bins.largestCategory.filter(_._2 > (1 << 16)).fold("") { case (column, code) =>
      s" The categorical ${job.plan.slots.describe(column)} has codes up to $code, and each of its " +
        "splits has a bit for every number up to that. As a string column it would take less."
    }
}
