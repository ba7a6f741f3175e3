package lightgbm_spark.training

import lightgbm_spark.backend.AttemptInput
import lightgbm_spark.data.block.{Block, ByteShuffle, Rows, SampledRows}
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.training.worker.{TrainingContext, WorkerInput}
import lightgbm_spark.util.SharedValue
import org.apache.spark.rdd.RDD

/**
 * Brings the rows to the workers. If a single worker runs where all blocks are cached, it reads
 * them `inPlace`. Otherwise the rows are binned and shuffled, once for however many fits read the
 * result.
 */
private[training] final class WorkerInputs(
    context: TrainingContext,
    rows: Rows,
    attempt: AttemptInput,
    inPlace: Boolean)
    extends AutoCloseable {
  val shared: SharedValue[AttemptInput] = new SharedValue(rows.uncoded.context, attempt)

  /** Has one partition for each worker, with a single item. */
  val all: RDD[WorkerInput] =
    if (inPlace) WorkerInputs.cached(context, rows, shared)
    else WorkerInputs.shuffled(context, rows, shared)

  override def close(): Unit = shared.destroy()
}

/** Holds the code that runs in tasks, so that no closure captures the driver's objects. */
private object WorkerInputs {
  private def cached(
      context: TrainingContext,
      rows: Rows,
      shared: SharedValue[AttemptInput]): RDD[WorkerInput] = {
    val (code, scored) = (rows.coder, context.plan.start.scoredIterations)
    val all = rows.loaders(onlyCached = true).coalesce(1)
    val sample = context.rawSample.fold(noSample(rows, 1)) { own =>
      all.map(load => () => load().flatMap(own.from(_, code)))
    }
    sample.zipPartitions(all) { (raw, blocks) =>
      val score = scorer(shared.value, scored)
      val ready = (block: Block) => score(block.copy(cells = code(block.cells)))
      val loaders = blocks.map(load => () => load().map(ready))
      Iterator(WorkerInput(raw, loaders, areBinned = false))
    }
  }

  private def shuffled(
      context: TrainingContext,
      rows: Rows,
      shared: SharedValue[AttemptInput]): RDD[WorkerInput] = {
    val (partitioning, scored) = (shared.value.partitioning, context.plan.start.scoredIterations)
    val areBinned = !context.backend.needsRawValues(context.plan)
    val binned = rows.blocks
      .mapPartitions { own =>
        val attempt = shared.value
        own
          .map(scorer(attempt, scored))
          .map(block => if (areBinned) attempt.bins.applyTo(block) else block)
          .flatMap(attempt.partitioning.share)
          .map { case (rank, block) => rank -> block.packForShuffle }
      }
    val delivered = ByteShuffle(binned, partitioning.workers)
    val sample = (context.rawSample, partitioning) match {
      case (Some(own), inOrder: Partitioning.Contiguous) =>
        own.ofRows(rows, (0 until inOrder.workers).map(inOrder.range)).map(part => () => Seq(part))
      case _ => noSample(rows, partitioning.workers)
    }
    sample.zipPartitions(delivered) { (raw, packed) =>
      val loaders = packed.map(bytes => () => Seq(Block.unpack(bytes)))
      Iterator(WorkerInput(raw, loaders, areBinned))
    }
  }

  /** Returns a function that adds the scores of the earlier trees, but not of the first `scored`. */
  private def scorer(attempt: AttemptInput, scored: Int): Block => Block =
    attempt.earlierForest.map(_.slice(scored, count = 0)) match {
      case Some(forest) => _.plusScores(forest.rawScores)
      case None => identity
    }

  private def noSample(rows: Rows, workers: Int): RDD[() => Seq[SampledRows]] =
    rows.uncoded.context.parallelize(Seq.empty[() => Seq[SampledRows]], workers)
}
