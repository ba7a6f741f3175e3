package lightgbm_spark.training

import java.nio.ByteBuffer

import scala.collection.mutable
import scala.util.control.NonFatal

import lightgbm_spark.data.{Bins, RowBlocks, Rows}
import lightgbm_spark.loader.{Resources, closing}
import lightgbm_spark.plan.TrainingPlan
import org.apache.spark.sql.Dataset

/**
 * What fits of one input can share: its rows, their bins, and the shuffle of those to the workers.
 * Each is made by the first fit that needs it, while any others wait. Close it when no fit is
 * running; a later one starts afresh.
 */
private[lightgbm_spark] final class Groundwork(val dataset: Dataset[_]) extends AutoCloseable {
  import Groundwork.Shelf

  // Rows and shuffles are as large as the input. Beyond these few, a fit has its own.
  private val allRows = new Shelf[RowBlocks](room = 2)
  private val deliveries = new Shelf[Delivery](room = 4)
  private val allBins = new Shelf[Bins](room = 16)
  private val owned = new Resources

  private[training] def withRows[A](plan: TrainingPlan)(use: RowBlocks => A): A =
    sharing(allRows, (plan.columns, plan.labels, plan.start.strings))(
      RowBlocks.read(dataset, plan))(use)

  private[training] def bins(rows: Rows, job: Job)(find: => Bins): Bins =
    allBins.get((rows, job.binning))(find).getOrElse(find)

  private[training] def withDelivery[A](rows: Rows, job: Job, assignment: Assignment)(
      use: Delivery => A): A = {
    import assignment.{checkpoint, division, layout, start}
    val key = (
      rows,
      assignment.bins,
      layout.parallelism,
      division.workers,
      start.map(own => ByteBuffer.wrap(own.bytes)),
      checkpoint)
    sharing(deliveries, key)(new Delivery(job, rows, assignment))(use)
  }

  /** The next fit that needs these rows reads them afresh. */
  private[training] def forget(rows: RowBlocks): Unit = {
    allRows.remove(_ eq rows)
    rows.close()
  }

  /** A lost executor takes a part of each shuffle with it. */
  private[training] def forgetDeliveries(): Unit = deliveries.remove(_ => true)

  override def close(): Unit = {
    Seq(allRows, deliveries, allBins).foreach(_.remove(_ => true))
    // A context that has been stopped holds nothing any more, and fails any call.
    try owned.synchronized(owned.close())
    catch { case NonFatal(_) if dataset.sparkSession.sparkContext.isStopped => () }
  }

  private def sharing[R <: AutoCloseable, A](shelf: Shelf[R], key: Any)(make: => R)(
      use: R => A): A = {
    val shared = shelf.get(key) {
      val made = make
      owned.synchronized(owned.add(made))
    }
    shared.fold(closing(make)(use))(use)
  }
}

private object Groundwork {
  private final class Shelf[A <: AnyRef](room: Int) {
    private final class Place { @volatile var value = Option.empty[A] }
    private val places = mutable.Map.empty[Any, Place]

    /** None if the key is new and there is no room. A failure is not kept. */
    def get(key: Any)(make: => A): Option[A] =
      synchronized(
        if (places.size < room) Some(places.getOrElseUpdate(key, new Place)) else places.get(key))
        .flatMap { place =>
          place.synchronized {
            if (place.value.isEmpty) place.value = Some(make)
            place.value
          }
        }

    def remove(isStale: AnyRef => Boolean): Unit =
      synchronized(places --= places.filter(_._2.value.exists(isStale)).keys)
  }
}
