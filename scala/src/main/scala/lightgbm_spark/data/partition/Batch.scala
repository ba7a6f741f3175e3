package lightgbm_spark.data.partition

import lightgbm_spark.data.block.{Block, Cells, Checksum, Rows}
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.refuse
import org.apache.spark.rdd.RDD

/** One of the `numBatches` parts of a fit: some of the training rows, and all validation rows. */
private[lightgbm_spark] final class Batch private (
    all: Rows,
    partitioning: Partitioning,
    index: Int)
    extends Rows {
  override def storedCells: Long = all.storedCells / partitioning.workers
  override def checksum: Long =
    Checksum.step(all.checksum, partitioning.workers.toLong << 32 | index)

  override def coder: Cells => Cells = all.coder

  override def loaders(onlyCached: Boolean): RDD[() => Seq[Block]] = {
    val (parts, own) = (partitioning, index)
    val share = (block: Block) =>
      if (block.isValidation) Seq(block)
      else parts.share(block).collect { case (`own`, part) => part }
    all.loaders(onlyCached).map(load => () => load().flatMap(share))
  }
}

private[lightgbm_spark] object Batch {

  /** Splits the rows round-robin, so that batches are alike, or a ranker's into query ranges. */
  def all(rows: Rows, shape: DataShape, plan: TrainingPlan): Seq[(Rows, DataShape)] =
    if (plan.batches == 1) Seq(rows -> shape)
    else {
      def demand(count: Long, what: String): Unit =
        if (count < plan.batches)
          refuse(s"numBatches=${plan.batches}, but there are $count training $what.")
      demand(shape.trainingRows, "rows")
      val partitioning =
        if (plan.columns.query.isEmpty) Partitioning.RoundRobin(shape, plan.batches)
        else QueryRanges.of(rows.uncoded, shape, plan.batches)
      demand(partitioning.workers.toLong, "queries")
      if (plan.start.trees.isEmpty && (plan.isMulticlass || plan.objective == "binary"))
        requireEveryClass(rows, new Batch(rows, partitioning, 0), plan)
      Vector.tabulate(plan.batches) { index =>
        new Batch(rows, partitioning, index) ->
          shape.copy(trainingRows = partitioning.rows(index, isValidation = false).toLong)
      }
    }

  /** The first batch sets the initial scores, and a class that it lacks could never be learnt. */
  private def requireEveryClass(all: Rows, first: Rows, plan: TrainingPlan): Unit = {
    def classes(rows: Rows) =
      rows.uncoded.filter(!_.isValidation).map(_.labels.toSet).fold(Set.empty)(_ ++ _)
    for (label <- (classes(all) -- classes(first)).headOption)
      refuse(
        s"With numBatches=${plan.batches}, the first batch has no row of class ${label.toInt}, " +
          "which could then never be learnt. Lower numBatches.")
  }
}
