package lightgbm_spark.training

import java.util.concurrent.ConcurrentHashMap

import lightgbm_spark.data.{Bins, RowBlocks}
import lightgbm_spark.loader.Resources
import lightgbm_spark.plan.TrainingPlan
import org.apache.spark.sql.Dataset

/**
 * What fits of one input can share: its rows, their bins, and the shuffle of those to the workers.
 * Each is made by the first fit that needs it, while any others wait. Close it after the last fit.
 */
private[lightgbm_spark] final class Groundwork(val dataset: Dataset[_]) extends AutoCloseable {
  private val made = new ConcurrentHashMap[Any, Groundwork.Once[_]]
  private val owned = new Resources

  private[training] def rows(plan: TrainingPlan): RowBlocks =
    once((plan.columns, plan.labels))(own(RowBlocks.read(dataset, plan.columns, plan.labels)))

  private[training] def bins(rows: RowBlocks, job: Job)(find: => Bins): Bins =
    once((rows, job.binning))(find)

  private[training] def delivery(rows: RowBlocks, job: Job, assignment: Assignment): Delivery = {
    import assignment.{checkpoint, division, layout}
    once((rows, assignment.bins, layout.parallelism, division.workers, checkpoint))(
      own(new Delivery(job, rows, assignment)))
  }

  /** The next fit that needs these rows reads them afresh. */
  private[training] def forget(rows: RowBlocks): Unit = {
    made.values.removeIf(_.holds(rows))
    rows.close()
  }

  override def close(): Unit = owned.synchronized(owned.close())

  private def own[R <: AutoCloseable](resource: R): R = owned.synchronized(owned.add(resource))

  private def once[A <: AnyRef](key: Any)(make: => A): A =
    made
      .computeIfAbsent(key, _ => new Groundwork.Once[A])
      .asInstanceOf[Groundwork.Once[A]]
      .get(make)
}

private object Groundwork {

  /** A failure is not kept: it may be that of a job which was cancelled. */
  private final class Once[A <: AnyRef] {
    @volatile private var value = Option.empty[A]

    def holds(other: AnyRef): Boolean = value.exists(_ eq other)

    def get(make: => A): A = synchronized {
      if (value.isEmpty) value = Some(make)
      value.get
    }
  }
}
