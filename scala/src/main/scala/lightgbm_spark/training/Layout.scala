package lightgbm_spark.training

import lightgbm_spark.data.{Bins, Division, QueryCuts, Rows}
import lightgbm_spark.plan.{Parallelism, refuse}
import lightgbm_spark.scheduling.Wish

/**
 * How the workers of an attempt share the data.
 *
 * @param parallelism None for one worker
 * @param reason why `parallelism="auto"` chose as it did
 */
private[training] final case class Layout(
    division: Division,
    parallelism: Option[Parallelism],
    reason: Option[String])

private[training] object Layout {
  // With less than this a worker would spend more time on exchanges than it saves.
  private val CellsOfCpuWorker = 1L << 28
  private val CellsOfCudaWorker = 1L << 32

  def wish(job: Job, bins: Bins, storedCells: Long): Wish = job.plan.distribution.workers match {
    case Some(workers) => Wish.Exactly(workers)
    case None if job.learner.againstWorkers(job.plan).nonEmpty => Wish.Exactly(1)
    case None =>
      val features = bins.usedColumns.size
      val bySize =
        if (job.learner == Learner.Cuda) job.shape.trainingRows * features / CellsOfCudaWorker
        else storedCells / CellsOfCpuWorker
      val isByColumns = job.plan.distribution.parallelism.contains(Parallelism.Columns)
      Wish.UpTo(
        ((bySize + 1) min (if (isByColumns) features.toLong else job.shape.trainingRows)).toInt)
  }

  /** It may have fewer workers than are offered, unless the user has set their number. */
  def of(job: Job, rows: Rows, bins: Bins, workers: Int): Layout = {
    import job.{plan, shape}
    def demand(count: Long, what: String): Unit =
      if (count < workers && plan.distribution.workers.nonEmpty) {
        refuse(s"numTasks=$workers, but each worker needs one of the $what, and there are $count.")
      }
    lazy val (parallelism, reason) =
      plan.distribution.parallelism.fold(choose(job, bins, workers))(_ -> None)
    val division =
      if (workers == 1) Division.Ranges.even(shape, 1)
      else if (parallelism == Parallelism.Columns) {
        demand(bins.usedColumns.size.toLong, "features that can be split")
        Division.Columns.of(shape, bins, workers)
      } else if (plan.columns.query.nonEmpty) {
        val ranges = QueryCuts.of(rows.blocks, shape, workers)
        demand(ranges.workers.toLong, "training queries")
        ranges
      } else {
        demand(shape.trainingRows, "training rows")
        if (job.learner == Learner.Cuda) Division.Ranges.even(shape, workers)
        else Division.Dealt(shape, workers)
      }
    if (division.workers == 1) Layout(division, None, None)
    else Layout(division, Some(parallelism), reason)
  }

  /** By the bytes that a worker sends for a tree. docs/clusters.md has measurements. */
  private def choose(job: Job, bins: Bins, workers: Int): (Parallelism, Option[String]) = {
    import job.plan.settings
    val features = bins.usedColumns.map(bins.features)
    if (job.learner != Learner.Cuda || features.size < workers) {
      val why =
        if (job.learner != Learner.Cuda) "only cuda splits columns"
        else "there are fewer features than workers"
      (Parallelism.Rows, Some(s"${Parallelism.Rows.name}: $why"))
    } else {
      val byDepth = settings.int("max_depth").filter(_ > 0).map(math.pow(2, _))
      val leaves = byDepth.foldLeft(settings.double("num_leaves").get)(_ min _)
      val waves = math.log(leaves) / math.log(2) + leaves / 32
      val share = (workers - 1.0) / workers
      val byRows = share * 16 * features.map(_.count.toDouble).sum * settings
        .double("feature_fraction")
        .get * leaves
      val byColumns =
        share * 2 * waves * (job.shape.trainingRows + job.shape.validationRows) / 8
      val chosen = if (byColumns < byRows) Parallelism.Columns else Parallelism.Rows
      def kib(bytes: Double) = s"${math.round(bytes / 1024)} KiB"
      (
        chosen,
        Some(
          s"${chosen.name}: a tree sends about ${kib(byRows)} by rows and " +
            s"${kib(byColumns)} by columns"))
    }
  }
}
