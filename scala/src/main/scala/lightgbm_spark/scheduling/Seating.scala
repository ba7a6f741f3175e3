package lightgbm_spark.scheduling

import scala.collection.mutable

import lightgbm_spark.scheduling.Message.Hello

/**
 * Gives the workers of an attempt their seats, once it is known where Spark has put them. Where
 * Spark does not keep a GPU to one task, this does, among all fits of the driver: it takes the GPUs
 * of all workers at once or none, and holds them until it is closed.
 */
private[scheduling] final class Seating(placement: Placement) extends AutoCloseable {
  import Seating.{Gpu, taken}

  private var held = Seq.empty[Gpu]

  /** Why these workers cannot each have a GPU, however long they wait. */
  def crowding(all: Seq[Hello]): Option[String] = placement.gpus match {
    case GpuUse.ByMachine(_, ids) =>
      all.groupBy(_.site.machine).values.find(_.size > ids.size).map { crowd =>
        s"Spark put ${crowd.size} workers on ${crowd.head.site.host}, which has ${ids.size} GPU. " +
          "Tell Spark of the GPUs with spark.executor.resource.gpu.amount, lower numTasks, " +
          "or let the workers share one with gpu_device_id in passThroughArgs."
      }
    case _ => None
  }

  /** By rank. None while another fit has a GPU that they need. */
  def seats(all: Seq[Hello]): Option[Seq[Seat]] = taken.synchronized {
    val claims = mutable.Buffer.empty[Gpu]
    val seats = all.flatMap { own =>
      val neighbours = all.filter(_.site.executor == own.site.executor)
      val addresses = placement.executors.find(_.id == own.site.executor).toSeq.flatMap(_.gpus)
      def seat(gpu: Option[String], gpus: Int) =
        Seat(gpu, neighbours.size, neighbours.size max gpus)
      def claim(owner: String, candidates: Seq[String]) =
        candidates.map(Gpu(owner, _)).find(gpu => !taken(gpu) && !claims.contains(gpu)).map { gpu =>
          claims += gpu
          Some(gpu.address)
        }
      placement.gpus match {
        case GpuUse.ByMachine(_, ids) =>
          claim(own.site.machine, ids.map(_.toString)).map(seat(_, 1))
        case GpuUse.FromSpark(true) if neighbours.size <= addresses.size =>
          claim(own.site.toString, own.gpu.toList ++ addresses).map(seat(_, addresses.size))
        case GpuUse.FromSpark(true) if addresses.nonEmpty =>
          Some(seat(Some(addresses(neighbours.indexOf(own) % addresses.size)), 1))
        case GpuUse.FromSpark(_) => Some(seat(own.gpu, addresses.size))
        case GpuUse.NoClaim => Some(seat(own.gpu, 1))
      }
    }
    Some(seats).filter(_.size == all.size).map { complete =>
      held = claims.toList
      taken ++= held
      complete
    }
  }

  override def close(): Unit = taken.synchronized(taken --= held)
}

private object Seating {
  private final case class Gpu(owner: String, address: String)

  private val taken = mutable.Set.empty[Gpu]
}
