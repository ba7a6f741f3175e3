package lightgbm_spark.training

import java.nio.ByteBuffer

import scala.collection.mutable
import scala.util.control.NonFatal

import lightgbm_spark.backend.AttemptInput
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.Rows
import lightgbm_spark.data.input.RowBlocks
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.{Resources, closing}
import org.apache.spark.sql.Dataset

/**
 * What fits of one input can share: its rows, their bins, and the shuffle of those to the workers.
 * Each is made by the first fit that needs it, while any others wait. Close it when no fit is
 * running; a later one starts afresh.
 */
private[lightgbm_spark] final class DatasetCache(val dataset: Dataset[_]) extends AutoCloseable {
  import DatasetCache.BoundedCache

  // Rows and shuffles are as large as the input. Beyond these few, a fit has its own.
  private val allRows = new BoundedCache[RowBlocks](capacity = 2)
  private val shuffles = new BoundedCache[BinnedShuffle](capacity = 4)
  private val allBins = new BoundedCache[Bins](capacity = 16)
  private val owned = new Resources

  private[training] def withRows[A](plan: TrainingPlan)(use: RowBlocks => A): A =
    sharing(allRows, (plan.columns, plan.labels, plan.start.strings))(
      RowBlocks.read(dataset, plan))(use)

  private[training] def bins(rows: Rows, context: TrainingContext)(find: => Bins): Bins =
    allBins.get((rows, context.binning))(find).getOrElse(find)

  private[training] def withShuffle[A](rows: Rows, context: TrainingContext, attempt: AttemptInput)(
      use: BinnedShuffle => A): A = {
    import attempt.{checkpoint, partitioning, layout, start}
    val key = (
      rows,
      attempt.bins,
      layout.parallelism,
      partitioning.workers,
      start.map(own => ByteBuffer.wrap(own.bytes)),
      checkpoint)
    sharing(shuffles, key)(new BinnedShuffle(context, rows, attempt))(use)
  }

  /** The next fit that needs these rows reads them afresh. */
  private[training] def forget(rows: RowBlocks): Unit = {
    allRows.remove(_ eq rows)
    rows.close()
  }

  /** A lost executor takes a part of each shuffle with it. */
  private[training] def forgetShuffles(): Unit = shuffles.remove(_ => true)

  override def close(): Unit = {
    Seq(allRows, shuffles, allBins).foreach(_.remove(_ => true))
    // A context that has been stopped holds nothing any more, and fails any call.
    try owned.synchronized(owned.close())
    catch { case NonFatal(_) if dataset.sparkSession.sparkContext.isStopped => () }
  }

  private def sharing[R <: AutoCloseable, A](cache: BoundedCache[R], key: Any)(make: => R)(
      use: R => A): A = {
    val shared = cache.get(key) {
      val made = make
      owned.synchronized(owned.add(made))
    }
    shared.fold(closing(make)(use))(use)
  }
}

private object DatasetCache {
  private final class BoundedCache[A <: AnyRef](capacity: Int) {
    private final class Entry { @volatile var value = Option.empty[A] }
    private val entries = mutable.Map.empty[Any, Entry]

    /** None if the key is new and there is no room. A failure is not kept. */
    def get(key: Any)(make: => A): Option[A] =
      synchronized(
        if (entries.size < capacity) Some(entries.getOrElseUpdate(key, new Entry))
        else entries.get(key))
        .flatMap { entry =>
          entry.synchronized {
            if (entry.value.isEmpty) entry.value = Some(make)
            entry.value
          }
        }

    def remove(isStale: AnyRef => Boolean): Unit =
      synchronized(entries --= entries.filter(_._2.value.exists(isStale)).keys)
  }
}
