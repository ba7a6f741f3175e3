package lightgbm_spark.backend

import lightgbm_spark.config.{Parallelism, Settings}
import lightgbm_spark.config.Keys._
import lightgbm_spark.plan.DataShape
import lightgbm_spark.util.when

/** A number of workers, and how they share the data. */
private[lightgbm_spark] final case class Sharing(workers: Int, parallelism: Parallelism) {

  /** Returns the parts into which the rows and the columns are divided. */
  def parts: (Int, Int) = if (parallelism == Parallelism.Columns) (1, workers) else (workers, 1)
}

/**
 * Estimates how long our CUDA learner boosts on any number of GPUs. docs/clusters.md says where the
 * constants come from.
 *
 * @param cellsOfRow how many dense cells take as long as one row
 * @param bins the bins of all features together
 * @param hasUnitHessians whether a histogram's Hessians are mere counts of rows
 */
private[lightgbm_spark] final class CudaCosts(
    settings: Settings,
    shape: DataShape,
    cellsOfRow: Double,
    bins: Double,
    hasUnitHessians: Boolean,
    networkGbps: Double) {
  import CudaCosts._

  private val maxDepth = when(settings(MaxDepth) > 0)(settings(MaxDepth).toDouble)
  private val baggedRows =
    shape.trainingRows * (if (settings.isGoss) settings(TopRate) + settings(OtherRate)
                          else if (settings(BaggingFreq) > 0) settings(BaggingFraction)
                          else 1)
  private val leaves =
    settings(NumLeaves).toDouble min baggedRows / (2.0 * settings(MinDataInLeaf) max 1) max 1
  private val waves = maxDepth.foldLeft(1.3 * log2(leaves) + 1 + leaves / 256)(_ min _)
  private val depthOfRow = maxDepth.fold(1.2 * log2(leaves))(_ => waves)
  private val growsByLevels = maxDepth.exists(math.pow(2, _) - 1 <= settings(NumLeaves))

  // Each split builds one histogram, except those whose children have the greatest depth.
  private val histograms =
    maxDepth.foldLeft(leaves)((most, depth) => most min math.pow(2, depth - 1))
  private val sampledBins = bins * settings(FeatureFraction)
  private val usesNccl = networkGbps > JvmGbps

  def secondsOfTree(sharing: Sharing): Double =
    kernelSeconds(sharing) + hostSeconds(sharing) + networkSeconds(sharing)

  /**
   * Errs high for several workers, so that a fit takes them only for a clear gain. With
   * `avoidsShuffle`, a single worker would read the rows in place, but several would not.
   */
  def secondsOfFit(sharing: Sharing, avoidsShuffle: Boolean): Double = {
    val boosting = secondsOfTree(sharing) * settings(NumIterations) * shape.outputs
    val shuffled = if (avoidsShuffle) shape.trainingRows * cellsOfRow else 0
    if (sharing.workers == 1) boosting
    else Margin * boosting + StartSeconds + shuffled * ShuffleSeconds
  }

  /** Returns how long one worker keeps its GPU busy for one tree. */
  def kernelSeconds(sharing: Sharing): Double = {
    val (rowParts, columnParts) = sharing.parts
    val isCopied = settings(FeatureFraction) <= MaxCopiedFraction
    val cells = cellsOfRow * (if (isCopied) settings(FeatureFraction) else 1) / columnParts
    val growing = depthOfRow * baggedRows * (RowSeconds + cells * CellSeconds)
    val gathering = if (isCopied) shape.trainingRows * cells else 0
    val routing = if (columnParts > 1) routedRows else 0
    (growing + gathering * GatherSeconds) / rowParts + routing * RoutingSeconds +
      histograms * sampledBins / sharing.workers * BinSeconds
  }

  /** Only a single worker lets its GPU plan the levels, and grows several classes side by side. */
  private def hostSeconds(sharing: Sharing): Double =
    if (sharing.workers > 1) waves * WaveSeconds
    else waves * (if (growsByLevels) LevelSeconds else WaveSeconds) / (shape.outputs min 4)

  private def networkSeconds(sharing: Sharing): Double =
    exchanges(sharing) * ExchangeSeconds + bytesSent(sharing) * 8e-9 / networkGbps +
      packingSeconds(sharing)

  /** NCCL sends packed histograms from the GPU. Other messages are copied to and from the host. */
  private def packingSeconds(sharing: Sharing): Double = sharing.parts._1 match {
    case 1 => 0
    case workers =>
      val copiedWaves = if (usesNccl) undividedWaves(workers) else waves
      waves * PackingSeconds + copiedWaves * (workers - 1) * CopySeconds
  }

  /** Returns how often the workers exchange data for one tree. */
  private def exchanges(sharing: Sharing): Double =
    sharing match {
      case Sharing(1, _) => 0
      case Sharing(workers, Parallelism.Columns) => waves * (if (workers > 2 && !usesNccl) 3 else 2)
      case Sharing(workers, _) =>
        val undivided = undividedWaves(workers)
        1 + undivided + (waves - undivided) * (if (usesNccl) 3 else 2)
    }

  /** Returns what one worker sends for one tree. */
  private def bytesSent(sharing: Sharing): Double = {
    import sharing.workers
    val packedBytes = if (settings(UseQuantizedGrad)) 2.0 else if (hasUnitHessians) 5.5 else 9.5
    val undivided = math.pow(2, undividedWaves(workers) - 1).floor min histograms
    val toEach =
      if (sharing.parallelism == Parallelism.Columns) 2 * routedRows / 8 / workers
      else (undivided + (histograms - undivided) / workers) * sampledBins * packedBytes
    toEach * (workers - 1)
  }

  /** Counts the waves whose sums go to every worker. They have 1, 1, 2, 4 and so on histograms. */
  private def undividedWaves(workers: Int): Double = {
    val most = MaxUndividedBins / ((workers - 1) * sampledBins)
    if (most < 1) 0 else 2 + log2(most).floor min waves
  }

  private def routedRows = waves * (shape.trainingRows + shape.validationRows)
}

private object CudaCosts {
  private def log2(value: Double): Double = math.log(value) / math.log(2)

  // On the GPU: for a row and for a cell at each depth, to copy a cell of the sampled features, to
  // search a bin, and to route a row in a wave of a column split.
  private val RowSeconds = 21.2e-12
  private val CellSeconds = 0.333e-12
  private val GatherSeconds = 0.747e-12
  private val BinSeconds = 51.6e-12
  private val RoutingSeconds = 29e-12

  // On the host: for a wave that the GPU plans, for one that the host plans, for an exchange, to
  // pack and unpack a wave's histograms, and to copy the messages to and from one other worker.
  private val LevelSeconds = 34e-6
  private val WaveSeconds = 111e-6
  private val ExchangeSeconds = 49e-6
  private val PackingSeconds = 60e-6
  private val CopySeconds = 69e-6

  /** The JVM's connections are no faster than this, so a higher rate must be NCCL's. */
  private val JvmGbps = 8

  /** Up to this `feature_fraction`, native/tree/tree_bins.h copies a tree's features. */
  private val MaxCopiedFraction = 0.7

  /** The limit of native/collective/histogram_exchange.cpp. */
  private val MaxUndividedBins = 1 << 16

  // Once for a fit of several workers: to start them together, and to bin and shuffle a cell.
  private val StartSeconds = 0.5
  private val ShuffleSeconds = 1e-9

  /** The estimates are within a quarter of the times that have been measured. */
  private val Margin = 1.25
}
