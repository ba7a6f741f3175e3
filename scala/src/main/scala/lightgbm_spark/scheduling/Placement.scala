package lightgbm_spark.scheduling

import lightgbm_spark.shim.ExecutorInfo

/** Which GPUs the workers of a fit use. */
private[lightgbm_spark] sealed trait GpuUse

private[lightgbm_spark] object GpuUse {

  /** None, or the one that the user named, on a cluster that does not manage them. */
  case object NoClaim extends GpuUse

  /** @param isFractional whether Spark may give one to several tasks */
  final case class FromSpark(isFractional: Boolean) extends GpuUse

  /** Spark knows of none, so each worker takes one of its machine's `ids` that is free. */
  final case class ByMachine(machineOf: Map[String, String], ids: Seq[Int]) extends GpuUse
}

/** The resources of a worker's task, where they are not the usual ones. */
private[lightgbm_spark] final case class TaskNeeds(cores: Int, gpus: Option[Double])

/**
 * How one attempt is put on the cluster.
 *
 * @param hosts an executor for each worker, as far as there are enough, which Spark takes as a hint
 * @param isBarrier whether Spark starts all workers or none
 */
private[lightgbm_spark] final case class Placement(
    workers: Int,
    gpus: GpuUse,
    executors: Seq[ExecutorInfo],
    hosts: Seq[ExecutorInfo],
    needs: Option[TaskNeeds],
    isBarrier: Boolean)
