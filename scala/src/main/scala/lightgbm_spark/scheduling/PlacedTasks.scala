package lightgbm_spark.scheduling

import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.resource.{ResourceProfile, ResourceProfileBuilder, TaskResourceRequests}

/** Turns a [[Placement]] into an RDD with its barrier, preferred executors and resources. */
private[scheduling] object PlacedTasks {
  // Profiles are reused, since Spark keeps every profile that it has seen.
  private val profiles =
    mutable.WeakHashMap.empty[SparkContext, mutable.Map[TaskNeeds, ResourceProfile]]

  def apply[A: ClassTag, B: ClassTag](input: RDD[A], placement: Placement)(
      body: Iterator[A] => Iterator[B]): RDD[B] = {
    val located = new Located(input, placement.hosts.map(_.preferredLocation).toVector)
    val tasks =
      if (placement.isBarrier) located.barrier().mapPartitions(body)
      else located.mapPartitions(body)
    placement.needs.map(profile(input.context, _)).fold(tasks)(tasks.withResources)
  }

  private def profile(context: SparkContext, needs: TaskNeeds): ResourceProfile = synchronized {
    def requests =
      needs.gpus.foldLeft(new TaskResourceRequests().cpus(needs.cores))(_.resource("gpu", _))
    profiles
      .getOrElseUpdate(context, mutable.Map.empty)
      .getOrElseUpdate(needs, new ResourceProfileBuilder().require(requests).build())
  }

  /** Sets locations, or Spark would send all workers to the executor with most of the shuffle. */
  private final class Located[A: ClassTag](input: RDD[A], locations: Vector[String])
      extends RDD[A](input) {
    override protected def getPartitions: Array[Partition] = firstParent[A].partitions

    override def compute(part: Partition, task: TaskContext): Iterator[A] =
      firstParent[A].iterator(part, task)

    override protected def getPreferredLocations(part: Partition): Seq[String] =
      locations.lift(part.index).toList
  }
}
