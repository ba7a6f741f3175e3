package lightgbm_spark.backend

import java.util.Locale

import lightgbm_spark.config.Parallelism
import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.model.Limits
import lightgbm_spark.util.when

/** Chooses the fastest way to share a fit among GPUs, of those that have room. */
private[backend] final class CudaPlanner(work: Workload, hardware: ClusterHardware)
    extends WorkerPlanner {
  import hardware.gpuBytes
  import work.{plan, shape}

  private val features = work.usedBins
  private val allRows = (shape.trainingRows + shape.validationRows).toDouble

  private val listedCells = features.foldLeft(0.0)(_ + nonZeroShare(_))
  private val wideFeatures = features.count(_.count > 256)
  private val denseBytes = features.size.toDouble + wideFeatures

  private val costs = new CudaCosts(
    plan,
    shape,
    if (isSparse(1)) CudaPlanner.CellsOfListed * listed(1) else features.size.toDouble,
    if (isSparse(1)) 0 else wideFeatures,
    features.map(_.count),
    hardware
  )

  /** Says why `auto` does not consider a column split, in which every worker has all rows. */
  private val rowsOnlyReason: Option[String] = {
    val targetBytes =
      4 + 4 * plan.columns.weight.size + 8 * shape.outputs * plan.columns.scores.size
    // Each worker would run the objective on all rows, and all would have to get the same bits.
    if (plan.hasCustomObjective) Some("the objective is the user's own")
    else
      when(allRows * targetBytes > CudaPlanner.MaxTargetBytes)(
        "the labels of all rows would take too much of each executor's memory")
  }

  override def usefulWorkers(available: Int, avoidsShuffle: Boolean): Int =
    best((1 to available).flatMap(sharings), costs.secondsOfFit(_, avoidsShuffle)).workers

  override def parallelism(workers: Int): (Parallelism, String) = sharings(workers) match {
    case Seq() | Seq(_) =>
      (Parallelism.Rows, rowsOnlyReason.getOrElse("there are fewer features than workers"))
    case both =>
      val millis =
        both.map(own => "%.1f ms".formatLocal(Locale.ROOT, 1000 * costs.secondsOfTree(own)))
      val chosen = best(both, costs.secondsOfTree)
      val reason =
        if (chosen != both.minBy(costs.secondsOfTree)) "the other split needs too much GPU memory"
        else s"a tree takes about ${millis(0)} by rows and ${millis(1)} by columns"
      (chosen.parallelism, reason)
  }

  override def shortage(workers: Int): Option[Shortage] =
    when(sharings(workers).nonEmpty && sharings(workers).forall(lacksRoom)) {
      def fewest(isEnough: Sharing => Boolean) =
        (workers to CudaPlanner.MaxWorkers).find(sharings(_).exists(isEnough))
      val needed = fewest(!lacksRoom(_)).map(least => least to fewest(hasRoom).getOrElse(least))
      gpuBytes.filter(bytes => sharings(workers).forall(leastBytes(_) > bytes)) match {
        case Some(bytes) => Shortage(needed, s"GPUs of ${bytes >> 20} MiB")
        case None => Shortage(needed, s"GPUs, since each takes ${Limits.MaxRows} at most")
      }
    }

  /** Lists the ways in which so many workers may share the data. */
  private def sharings(workers: Int): Seq[Sharing] =
    plan.distribution.parallelism
      .fold(if (rowsOnlyReason.nonEmpty) Seq[Parallelism](Parallelism.Rows)
      else CudaBackend.parallelisms)(Seq(_))
      .map(Sharing(workers, _))
      .filter(_.parts._2 <= (features.size max 1))

  /** If none is sure to have room, this returns the one that needs the least. */
  private def best(all: Seq[Sharing], seconds: Sharing => Double): Sharing =
    if (all.exists(hasRoom)) all.filter(hasRoom).minBy(seconds) else all.minBy(leastBytes)

  /** Applies the bound of docs/cuda-learner.md, and leaves a tenth for histograms and for CUDA. */
  private def hasRoom(sharing: Sharing): Boolean = {
    val (rowParts, columnParts) = sharing.parts
    val ofRow =
      (if (isSparse(columnParts)) 2 else 1.25) * binBytes(columnParts) + 64.0 * shape.outputs
    !hasTooManyRows(sharing) && gpuBytes.forall(allRows / rowParts * ofRow <= 0.9 * _)
  }

  private def lacksRoom(sharing: Sharing): Boolean =
    hasTooManyRows(sharing) || gpuBytes.exists(leastBytes(sharing) > _)

  /** Allows for a ranker's ranges, which end with a query and so are not quite even. */
  private def hasTooManyRows(sharing: Sharing): Boolean = {
    val rowParts = sharing.parts._1
    val unevenness = if (rowParts > 1 && plan.columns.query.nonEmpty) 1.01 else 1
    unevenness * shape.mostRows / rowParts > Limits.MaxRows
  }

  /**
   * Counts only what every fit holds: a row's bins and scores, and for a training row its gradients
   * and its place in two orders.
   */
  private def leastBytes(sharing: Sharing): Double = {
    val (rowParts, columnParts) = sharing.parts
    val ofTraining = shape.trainingRows * (8.0 * shape.outputs + 8)
    (allRows * (binBytes(columnParts) + 8.0 * shape.outputs) + ofTraining) / rowParts
  }

  /** This is the rule by which native/core/layout.cpp stores only a worker's cells that are not 0. */
  private def isSparse(columnParts: Int): Boolean =
    CudaPlanner.CellsOfListed * listed(columnParts) < features.size / columnParts

  /** The place of a sparse row counts as two more cells. */
  private def listed(columnParts: Int): Double = listedCells / columnParts + 2

  private def binBytes(columnParts: Int): Double =
    if (isSparse(columnParts)) 4 * listed(columnParts) else denseBytes / columnParts

  private def nonZeroShare(feature: FeatureBins): Double =
    if (feature.mostFrequent == feature.binOf(0)) feature.storedShare else 1
}

private object CudaPlanner {
  private val MaxWorkers = 4096
  private val MaxTargetBytes = 256 << 20

  /** A listed cell of a sparse row takes about as long as this many dense ones. */
  private val CellsOfListed = 32
}
