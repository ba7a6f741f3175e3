package lightgbm_spark.training

import lightgbm_spark.backend.WorkerLayout
import lightgbm_spark.config.Parallelism
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.Rows
import lightgbm_spark.data.partition.{Partitioning, QueryRanges}
import lightgbm_spark.scheduling.WorkerRequest
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.refuse

/** Decides how many workers a fit asks for, and how they share the data. */
private[training] object LayoutPlanner {
  def request(context: TrainingContext, bins: Bins, storedCells: Long): WorkerRequest = {
    import context.{backend, plan, shape}
    plan.distribution.workers match {
      case Some(workers) => WorkerRequest.Exactly(workers)
      case None if backend.singleWorkerReason(plan).nonEmpty => WorkerRequest.Exactly(1)
      case None =>
        val isByColumns = plan.distribution.parallelism.contains(Parallelism.Columns)
        val parts = if (isByColumns) bins.usedColumns.size.toLong else shape.trainingRows
        WorkerRequest.UpTo(
          (backend.usefulWorkers(context.workload(bins), storedCells) min parts).toInt)
    }
  }

  /** Divides the data among the workers. It may use fewer of them, unless `numTasks` is set. */
  def layout(context: TrainingContext, rows: Rows, bins: Bins, workers: Int): WorkerLayout = {
    import context.{backend, plan, shape}
    def demand(count: Long, what: String): Unit =
      if (count < workers && plan.distribution.workers.nonEmpty)
        refuse(s"numTasks=$workers, but each worker needs one of the $what, and there are $count.")
    lazy val (parallelism, reason) =
      plan.distribution.parallelism.map(_ -> None).getOrElse {
        val (chosen, why) = backend.chooseParallelism(context.workload(bins), workers)
        (chosen, Some(s"${chosen.name}: $why"))
      }
    val partitioning =
      if (workers == 1) Partitioning.Ranges.even(shape, 1)
      else if (parallelism == Parallelism.Columns) {
        demand(bins.usedColumns.size.toLong, "features that can be split")
        Partitioning.Columns.of(shape, bins, workers)
      } else if (plan.columns.query.nonEmpty) {
        val ranges = QueryRanges.of(rows.uncoded, shape, workers)
        demand(ranges.workers.toLong, "training queries")
        ranges
      } else {
        demand(shape.trainingRows, "training rows")
        backend.partitionRows(shape, workers)
      }
    if (partitioning.workers == 1) WorkerLayout(partitioning, None, None)
    else WorkerLayout(partitioning, Some(parallelism), reason)
  }

}
