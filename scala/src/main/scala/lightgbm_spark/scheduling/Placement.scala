package lightgbm_spark.scheduling

import lightgbm_spark.scheduling.Message.Hello

/** Which GPUs the workers of a fit use. */
private[lightgbm_spark] sealed trait GpuUse

private[lightgbm_spark] object GpuUse {

  /** None, or the one that the user named, on a cluster that does not manage them. */
  case object NoClaim extends GpuUse

  case object FromSpark extends GpuUse

  /** Spark knows of none, so each worker takes the next of its machine's `count`. */
  final case class ByMachine(machineOf: Map[String, String], count: Int) extends GpuUse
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
    executors: Seq[ExecutorFacts],
    hosts: Seq[ExecutorFacts],
    needs: Option[TaskNeeds],
    isBarrier: Boolean) {

  /** Where Spark cannot keep two fits apart, they would share a GPU or each hold half the slots. */
  def takesTurns: Boolean = gpus.isInstanceOf[GpuUse.ByMachine] || (workers > 1 && !isBarrier)

  /** For the workers as they turned out to be placed, by rank. */
  private[scheduling] def seats(all: Seq[Hello]): Seq[Seat] = all.zipWithIndex.map {
    case (own, rank) =>
      val neighbours = all.filter(_.site.executor == own.site.executor)
      val addresses = executors.find(_.id == own.site.executor).toSeq.flatMap(_.gpus)
      // With a fractional amount, Spark may give two tasks one GPU while another has none.
      val isCrowded = neighbours.map(_.gpu).distinct.size < (neighbours.size min addresses.size)
      val gpu =
        if (isCrowded && own.gpu.nonEmpty) Some(addresses(neighbours.indexOf(own) % addresses.size))
        else own.gpu
      val least = if (gpus == GpuUse.FromSpark) addresses.size else 1
      Seat(
        gpu,
        all.take(rank).count(_.site.machine == own.site.machine),
        neighbours.size,
        neighbours.size max least)
  }
}
