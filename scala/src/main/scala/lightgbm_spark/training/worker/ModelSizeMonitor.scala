package lightgbm_spark.training.worker

import lightgbm_spark.backend.TrainerInput
import lightgbm_spark.config.Keys
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.util.refuse

/**
 * Ends a fit whose model is going to be too large, as soon as that shows. The settings give only an
 * upper bound, since trees may stay small, so the trees are measured as they come.
 */
private[training] final class ModelSizeMonitor(input: TrainerInput, booster: NativeBooster) {
  import input.attempt.{bins, earlierModel}

  private val limit = input.executor.modelLimit
  private val maxBytes = limit.bytes

  /** An upper bound on the model text for one leaf, including its split's set of categories. */
  private val leafBytes = 200 + bins.largestCategory.fold(0L)(_._2 / 16 + 400L)
  private val roundBytes =
    input.shape.outputs * (input.plan.settings(Keys.NumLeaves) * leafBytes + 400)
  private lazy val ofNoTree = booster.textBytes(booster.iterations)

  // Measuring takes time, so it is done about 64 times on the way to the limit.
  private val stride = (maxBytes / 64 / roundBytes max 1 min Int.MaxValue.toLong).toInt
  private var measured = booster.iterations
  private var bytes = earlierModel.fold(0L)(_.bytes.length.toLong)

  def check(roundsLeft: Int): Unit = if (booster.iterations - measured >= stride) {
    val latest = booster.textBytes(booster.iterations - 1) - ofNoTree
    bytes += (booster.iterations - measured) * latest
    measured = booster.iterations
    val expected = ofNoTree + bytes + roundsLeft * latest
    // Below a quarter of the limit, or with early stopping, the model may still turn out to fit.
    val isCertain =
      ofNoTree + bytes > maxBytes || bytes > maxBytes / 4 && input.plan.patience.isEmpty
    if (expected > maxBytes && isCertain)
      refuse(
        s"After $measured iterations the model has ${bytes >> 20} MiB. It would grow to about " +
          s"${expected >> 20} MiB, but there is room for ${maxBytes >> 20}. ${limit.cure(expected)}$blame")
  }

  /** Checks the finished text, since the trees that were not measured may have been larger. */
  def requireRoom(text: String): Unit =
    if (text.length > maxBytes * 1.1)
      refuse(
        s"The model has ${text.length >> 20} MiB, but there is room for ${maxBytes >> 20}. " +
          limit.cure(text.length.toLong))

  private def blame =
    bins.largestCategory.filter(_._2 > (1 << 16)).fold("") { case (column, code) =>
      s" The categorical ${input.plan.slots.describe(column)} has codes up to $code, and each of its " +
        "splits has a bit for every number up to that. As a string column it would take less."
    }
}
