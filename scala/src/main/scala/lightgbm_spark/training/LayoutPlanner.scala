package lightgbm_spark.training

import lightgbm_spark.backend.{ClusterHardware, Shortage, WorkerLayout}
import lightgbm_spark.config.Parallelism
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.Rows
import lightgbm_spark.data.partition.{Partitioning, QueryRanges}
import lightgbm_spark.model.Limits
import lightgbm_spark.scheduling.WorkerRequest
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.refuse

/** Decides how many workers a fit asks for, and how they share the data. */
private[training] final class LayoutPlanner(
    context: TrainingContext,
    rows: Rows,
    bins: Bins,
    hardware: ClusterHardware) {
  import context.{backend, plan, shape}

  private val planner = backend.planner(context.workload(bins), rows.storedCells, hardware)

  /** `available` workers could each have an executor or a GPU to themselves now. */
  def request(available: Int, avoidsShuffle: Boolean): WorkerRequest = {
    val fixed = plan.distribution.workers
    val soleReason = backend.singleWorkerReason(plan).map(why => s"the ${backend.name} $why")
    val most = if (soleReason.nonEmpty) 1 else (shape.trainingRows min available.toLong max 1).toInt
    val workers = fixed.getOrElse(planner.usefulWorkers(most, avoidsShuffle))
    val orCpu = if (shape.mostRows > Limits.MaxRows) "" else """, or set deviceType="cpu""""
    planner.shortage(workers) match {
      case None => fixed.fold[WorkerRequest](WorkerRequest.UpTo(workers))(WorkerRequest.Exactly)
      case Some(Shortage(None, devices)) =>
        refuse(
          s"""The rows fit into no number of $devices. Use larger GPUs or parallelism="auto"$orCpu.""")
      case Some(Shortage(Some(needed), devices)) =>
        val need =
          s"The rows need ${Seq(needed.head, needed.last).distinct.mkString(" to ")} $devices"
        for (why <- soleReason) refuse(s"$need, but $why. Change that$orCpu.")
        for (count <- fixed) refuse(s"$need, but the fit is set to use $count. Set numTasks=0.")
        WorkerRequest.WholeGpus(
          needed,
          found => s"$need, but $found. Give Spark more GPUs or larger ones$orCpu.")
    }
  }

  /** Divides the data among the workers. It may use fewer of them, unless `numTasks` is set. */
  def layout(workers: Int): WorkerLayout = {
    def demand(count: Long, what: String): Unit =
      if (count < workers && plan.distribution.workers.nonEmpty)
        refuse(s"numTasks=$workers, but each worker needs one of the $what, and there are $count.")
    lazy val (parallelism, reason) =
      plan.distribution.parallelism.map(_ -> None).getOrElse {
        val (chosen, why) = planner.parallelism(workers)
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
