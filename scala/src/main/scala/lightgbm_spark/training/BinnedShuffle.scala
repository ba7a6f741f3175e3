package lightgbm_spark.training

import lightgbm_spark.backend.AttemptInput
import lightgbm_spark.data.block.{Block, Rows, SampledRows}
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.SharedValue
import org.apache.spark.HashPartitioner
import org.apache.spark.rdd.RDD

/** Bins the rows and shuffles them to the workers once, however many fits read the result. */
private[training] final class BinnedShuffle(
    context: TrainingContext,
    rows: Rows,
    attempt: AttemptInput)
    extends AutoCloseable {
  private val blocks = rows.blocks

  val shared: SharedValue[AttemptInput] = new SharedValue(blocks.context, attempt)

  /** Has one partition for each worker, with its raw sample and its binned blocks. */
  val input: RDD[BinnedShuffle.Input] = BinnedShuffle.input(context, blocks, shared)

  override def close(): Unit = shared.destroy()
}

/** Holds the code that runs in tasks, so that no closure captures the driver's objects. */
private[training] object BinnedShuffle {
  type Input = (Iterator[SampledRows], Iterator[Block])

  private def input(
      context: TrainingContext,
      blocks: RDD[Block],
      shared: SharedValue[AttemptInput]): RDD[Input] = {
    val (partitioning, scored) = (shared.value.partitioning, context.plan.start.scoredIterations)
    val binned = blocks
      .mapPartitions { own =>
        val attempt = shared.value
        val earlier = attempt.earlierForest.map(_.slice(scored, count = 0))
        own
          .map(block => earlier.fold(block)(forest => block.plusScores(forest.rawScores)))
          .flatMap(block => attempt.partitioning.share(attempt.bins.applyTo(block)))
          .map { case (rank, block) => rank -> block.pack }
      }
      .partitionBy(new HashPartitioner(partitioning.workers))
      .map { case (_, bytes) => Block.unpack(bytes) }
    val sample = (context.rawSample, partitioning) match {
      case (Some(rows), inOrder: Partitioning.Contiguous) =>
        rows.ofRows(blocks, (0 until inOrder.workers).map(inOrder.range))
      case _ => blocks.context.parallelize(Seq.empty[SampledRows], partitioning.workers)
    }
    sample.zipPartitions(binned)((raw, own) => Iterator(raw -> own))
  }
}
