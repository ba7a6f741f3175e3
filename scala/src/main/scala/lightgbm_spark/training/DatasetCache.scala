package lightgbm_spark.training

import java.nio.ByteBuffer

import scala.collection.mutable
import scala.util.control.NonFatal

import lightgbm_spark.backend.AttemptInput
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.Rows
import lightgbm_spark.data.input.RowBlocks
import lightgbm_spark.features.FeatureColumn
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.{Resources, closing}
import org.apache.spark.sql.Dataset

/**
 * Caches what several fits of one input can share: its rows, their bins, and any shuffle of the
 * binned rows to the workers. The first fit that needs an item makes it, while the others wait.
 * Close the cache only when no fit is running. A later fit then fills it again.
 */
private[lightgbm_spark] final class DatasetCache(
    val dataset: Dataset[_],
    val validation: Option[Dataset[_]])
    extends AutoCloseable {
  import DatasetCache.BoundedCache

  // Rows and shuffles are as large as the input. Once a cache is full, a fit makes its own.
  private val allRows = new BoundedCache[RowBlocks](capacity = 2)
  private val shuffles = new BoundedCache[WorkerInputs](capacity = 4)
  private val allBins = new BoundedCache[Bins](capacity = 16)
  private val owned = new Resources
  private val lengths = mutable.Map.empty[String, Int]

  private[training] def lengthOf(column: String): Int =
    lengths.synchronized(lengths.getOrElseUpdate(column, FeatureColumn.lengthIn(dataset, column)))

  private[training] def withRows[A](plan: TrainingPlan)(use: RowBlocks => A): A =
    sharing(allRows, RowBlocks.keyOf(plan))(RowBlocks.read(dataset, plan, validation))(use)

  private[training] def bins(rows: Rows, context: TrainingContext)(find: => Bins): Bins =
    allBins.get((rows, context.binning))(find).getOrElse(find)

  private[training] def withInputs[A](
      rows: Rows,
      context: TrainingContext,
      attempt: AttemptInput,
      inPlace: Boolean)(use: WorkerInputs => A): A = {
    import attempt.{checkpoint, partitioning, layout, start}
    val key = (
      rows,
      attempt.bins,
      layout.parallelism,
      partitioning.workers,
      start.map(own => ByteBuffer.wrap(own.bytes)),
      checkpoint,
      attempt.hasNcclFailed,
      inPlace)
    sharing(shuffles, key)(new WorkerInputs(context, rows, attempt, inPlace))(use)
  }

  /** Drops these rows, so that the next fit that needs them reads the input again. */
  private[training] def forget(rows: RowBlocks): Unit = {
    allRows.remove(_ eq rows)
    rows.close()
  }

  /** Drops all shuffles, since a lost executor takes a part of each with it. */
  private[training] def forgetShuffles(): Unit = shuffles.remove(_ => true)

  override def close(): Unit = {
    Seq(allRows, shuffles, allBins).foreach(_.remove(_ => true))
    // A stopped SparkContext has already freed everything, and throws on any call.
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

private[lightgbm_spark] object DatasetCache {

  /** The Python package calls this, with null if there is no validation DataFrame. */
  def of(dataset: Dataset[_], validation: Dataset[_]): DatasetCache =
    new DatasetCache(dataset, Option(validation))

  private final class BoundedCache[A <: AnyRef](capacity: Int) {
    private final class Entry { @volatile var value = Option.empty[A] }
    private val entries = mutable.Map.empty[Any, Entry]

    /** Returns None if the key is new and the cache is full. A failed `make` is not cached. */
    def get(key: Any)(make: => A): Option[A] =
      synchronized(
        if (entries.size < capacity) Some(entries.getOrElseUpdate(key, new Entry))
        else entries.get(key))
        .flatMap { entry =>
          entry.synchronized {
            try if (entry.value.isEmpty) entry.value = Some(make)
            finally if (entry.value.isEmpty) synchronized(entries -= key)
            entry.value
          }
        }

    def remove(isStale: AnyRef => Boolean): Unit =
      synchronized(entries --= entries.filter(_._2.value.exists(isStale)).keys)
  }
}
