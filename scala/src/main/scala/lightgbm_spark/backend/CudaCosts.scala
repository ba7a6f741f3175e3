package lightgbm_spark.backend

import lightgbm_spark.config.Parallelism
import lightgbm_spark.config.Keys._
import lightgbm_spark.model.Objectives
import lightgbm_spark.plan.{DataShape, TrainingPlan}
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
 * @param wideCellsOfRow how many of those take two bytes, and a histogram pass of their own
 * @param bins how many bins each feature has
 */
private[lightgbm_spark] final class CudaCosts(
    plan: TrainingPlan,
    shape: DataShape,
    cellsOfRow: Double,
    wideCellsOfRow: Int,
    bins: Seq[Int],
    hardware: ClusterHardware) {
  import CudaCosts._
  import hardware.networkGbps
  import plan.settings

  private val builtInObjective = when(!plan.hasCustomObjective)(plan.objective)
  private val hasUnitHessians =
    builtInObjective.exists(OfUnitHessians) && plan.columns.weight.isEmpty
  private val isQuantized = settings(UseQuantizedGrad)
  private val findsQuantiles = builtInObjective.exists(Objectives.OfQuantiles.contains)

  private val maxDepth = when(settings(MaxDepth) > 0)(settings(MaxDepth).toDouble)
  private val baggedRows =
    shape.trainingRows * (if (settings.isGoss) settings(TopRate) + settings(OtherRate)
                          else if (settings(BaggingFreq) > 0) settings(BaggingFraction)
                          else 1)
  private val leaves =
    settings(NumLeaves).toDouble min baggedRows / (2.0 * settings(MinDataInLeaf) max 1) max 1
  private val waves = maxDepth.foldLeft(1.3 * log2(leaves) + 1 + leaves / 256)(_ min _)
  private val depthOfRow = maxDepth.fold(1.2 * log2(leaves))(_ => waves)

  // A level takes longer the deeper it is, because the rows of its nodes lie further apart.
  private val passes = depthOfRow * math.pow(depthOfRow / 10, 0.4)
  private val growsByLevels = maxDepth.exists(math.pow(2, _) - 1 <= settings(NumLeaves))

  // Each split builds one histogram, except those whose children have the greatest depth.
  private val histograms =
    maxDepth.foldLeft(leaves)((most, depth) => most min math.pow(2, depth - 1))
  private val allBins = bins.foldLeft(0.0)(_ + _)
  private val sampledBins = allBins * settings(FeatureFraction)
  private val sentBins = (allBins - bins.count(_ <= MaxShortBins)) * settings(FeatureFraction)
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
  def kernelSeconds(sharing: Sharing): Double =
    growingSeconds(sharing) + objectiveSeconds(sharing.parts._1)

  private def growingSeconds(sharing: Sharing): Double = {
    val (rowParts, columnParts) = sharing.parts
    val isCopied = settings(FeatureFraction) <= MaxCopiedFraction
    val share = (if (isCopied) settings(FeatureFraction) else 1) / columnParts
    val cells = cellsOfRow * share
    val ofRow = secondsOfRow(shape.trainingRows.toDouble / rowParts, cells) +
      wideCellsOfRow * share * WideCellSeconds
    val growing = passes * baggedRows * ofRow * (if (isQuantized) QuantizedFactor else 1)
    val gathering = if (isCopied) shape.trainingRows * cells else 0
    val routing = if (columnParts > 1) routedRows else 0
    (growing + gathering * GatherSeconds) / rowParts + routing * RoutingSeconds +
      histograms * sampledBins / sharing.workers * BinSeconds
  }

  private def secondsOfRow(rows: Double, cells: Double): Double =
    if (cellsOfRow > GroupFeatures)
      RowSeconds + cells * CellSeconds * (if (rows > MaxCachedRows) UncachedFactor else 1)
    else {
      // Narrow rows are copied by columns only if that takes at most a quarter of the free memory.
      val isCrowded = hardware.gpuBytes.exists(rows * (5 * cellsOfRow + 24) > _)
      (if (isCrowded) CrowdedRowSeconds else RowSeconds) + cells * CellSeconds
    }

  /** Counts what an objective takes beyond the plain gradients, which the passes include. */
  private def objectiveSeconds(rowParts: Int): Double = {
    val ofRow =
      if (builtInObjective.contains("lambdarank")) PairsSeconds
      else if (findsQuantiles) (digits(rowParts) + 1) * DigitSeconds
      else 0
    ofRow * shape.trainingRows / rowParts
  }

  /** native/boosting/quantiles.cpp finds each leaf's quantile in so many digits of 8 or 4 bits. */
  private def digits(rowParts: Int): Int = if (rowParts == 1 && leaves <= 1024) 8 else 16

  /** Only a single worker lets its GPU plan the levels, and grows several classes side by side. */
  private def hostSeconds(sharing: Sharing): Double =
    if (sharing.workers > 1) waves * WaveSeconds
    else waves * (if (growsByLevels) LevelSeconds else WaveSeconds) / (shape.outputs min 4)

  private def networkSeconds(sharing: Sharing): Double = {
    val sending = secondsToSend(bytesSent(sharing), networkGbps)
    val waiting = exchanges(sharing) * ExchangeSeconds + sending
    val rowParts = sharing.parts._1
    if (rowParts == 1) waiting
    else {
      // NCCL sends packed histograms from the GPU. Otherwise they are copied to and from the host.
      val packing = waves * (PackingSeconds + (if (usesNccl) 0 else (rowParts - 1) * CopySeconds))
      // In a long wave, some histograms travel while the others are built.
      val building = growingSeconds(sharing)
      val hidden = if (building > waves * LongWaveSeconds) sending / 2 min building / 10 else 0
      waiting + packing - hidden + (if (findsQuantiles) quantileSeconds(rowParts) else 0)
    }
  }

  /**
   * For each digit, the workers of a row split add up 256 bytes for each leaf, always through the
   * JVM. They then tell each other the rows that they have found.
   */
  private def quantileSeconds(workers: Int): Double = {
    val bytes = 256 * leaves
    val isGathered = workers == 2 || bytes * workers <= MaxGatheredBytes
    val (steps, toEach) = if (isGathered) (1, bytes) else (2, 2 * bytes / workers)
    val sending = secondsToSend(toEach * (workers - 1), networkGbps min JvmGbps)
    digits(workers) * (steps * ExchangeSeconds + sending) + ExchangeSeconds
  }

  /** Returns for how many exchanges the workers wait in one tree. */
  private def exchanges(sharing: Sharing): Double =
    sharing match {
      case Sharing(1, _) => 0
      case Sharing(workers, Parallelism.Columns) => waves * (if (workers > 2 && !usesNccl) 3 else 2)
      case Sharing(workers, _) => 1 + 2 * waves - undividedWaves(workers)
    }

  /** Returns what one worker sends for one tree. */
  private def bytesSent(sharing: Sharing): Double = {
    import sharing.workers
    val undivided = math.pow(2, undividedWaves(workers) - 1).floor min histograms
    val toEach =
      if (sharing.parallelism == Parallelism.Columns) 2 * routedRows / 8 / workers
      else (undivided + (histograms - undivided) / workers) * sentBins * bytesOfBin(workers)
    toEach * (workers - 1)
  }

  /** A bin's sums are packed, so their bits grow with its rows. NCCL sends some spare bytes. */
  private def bytesOfBin(workers: Int): Double = {
    val rowsOfBin = baggedRows * cellsOfRow / (2 * leaves * workers * allBins)
    val ofOneRow = if (isQuantized) 0.8 else if (hasUnitHessians) 3.6 else 7
    (ofOneRow + 0.33 * log2(1 + rowsOfBin)) * (if (usesNccl) 1.13 else 1)
  }

  /** Counts the waves whose sums go to every worker. They have 1, 1, 2, 4 and so on histograms. */
  private def undividedWaves(workers: Int): Double = {
    val ofSmallWave = CellsOfExchange / ((workers - 1) * sentBins)
    val share = UndividedShare * (if (isQuantized) 2 else 1)
    val ofEarlyWaves = share * histograms / (workers - 1)
    val most = (if (ofSmallWave < 1) 0 else 2 * ofSmallWave) max ofEarlyWaves
    if (most < 1) 0 else 1 + log2(most).floor min waves
  }

  private def routedRows = waves * (shape.trainingRows + shape.validationRows)
}

private object CudaCosts {
  private def log2(value: Double): Double = math.log(value) / math.log(2)
  private def secondsToSend(bytes: Double, gbps: Double): Double = bytes * 8e-9 / gbps

  /** With these objectives and no weights, a histogram's Hessians are mere counts of rows. */
  private val OfUnitHessians = Set("regression", "huber") ++ Objectives.OfQuantiles

  // On the GPU: for a row, a cell and a wide cell in each pass, to copy a cell of the sampled
  // features, to search a bin, and to route a row in a wave of a column split.
  private val RowSeconds = 22.7e-12
  private val CrowdedRowSeconds = 34.2e-12
  private val CellSeconds = 0.35e-12
  private val WideCellSeconds = 9.3e-12
  private val GatherSeconds = 1.5e-12
  private val BinSeconds = 45.3e-12
  private val RoutingSeconds = 35e-12

  /** A pass reads fewer bytes of quantized gradients. */
  private val QuantizedFactor = 0.9

  // For each row: to rank it and sum its pairs, and to count one digit of its residual.
  private val PairsSeconds = 400e-12
  private val DigitSeconds = 11e-12

  // Each group of features reads the rows' gradients again, which is slower once they outgrow the
  // GPU's cache.
  private val GroupFeatures = 32
  private val MaxCachedRows = 4e6
  private val UncachedFactor = 1.1

  // On the host: for a wave that the GPU plans, for one that the host plans, for an exchange, to
  // pack and unpack a wave's histograms, and to copy the messages to and from one other worker.
  private val LevelSeconds = 41e-6
  private val WaveSeconds = 104e-6
  private val ExchangeSeconds = 50e-6
  private val PackingSeconds = 40e-6
  private val CopySeconds = 60e-6

  /** The JVM's connections are no faster than this, so a higher rate must be NCCL's. */
  private val JvmGbps = 8

  /** Up to this `feature_fraction`, native/tree/tree_bins.h copies a tree's features. */
  private val MaxCopiedFraction = 0.7

  // These follow from communicator.cpp and histogram_exchange.cpp in native/collective.
  private val MaxGatheredBytes = 1 << 14
  private val CellsOfExchange = 1 << 16
  private val UndividedShare = 0.1
  private val MaxShortBins = 32
  private val LongWaveSeconds = 400e-6

  // Once for a fit of several workers: to start them together, and to bin and shuffle a cell.
  private val StartSeconds = 0.5
  private val ShuffleSeconds = 1e-9

  /** The estimates are within a quarter of the times that have been measured. */
  private val Margin = 1.25
}
