package lightgbm_spark.shim

import scala.reflect.ClassTag

import org.apache.spark.{Partition, SparkContext, SparkEnv, SparkException, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.storage.RDDBlockId

/**
 * Reads the partitions of an RDD from Spark's cache, and fails if one is not there. It has none of
 * that RDD's lineage, in which a partition may hold all its rows, as after `createDataFrame`. So
 * one task can read all partitions without being sent their rows.
 */
private[lightgbm_spark] final class CacheView[A: ClassTag] private (
    spark: SparkContext,
    cachedId: Int,
    count: Int)
    extends RDD[A](spark, Nil) {
  def this(cached: RDD[A]) = this(cached.context, cached.id, cached.getNumPartitions)

  override protected def getPartitions: Array[Partition] = Array.tabulate(count)(CacheView.Part(_))

  override def compute(part: Partition, task: TaskContext): Iterator[A] =
    SparkEnv.get.blockManager.get[A](RDDBlockId(cachedId, part.index)) match {
      case Some(block) => block.data.asInstanceOf[Iterator[A]]
      case None => throw new SparkException(s"Spark has lost the cached partition ${part.index}.")
    }
}

private object CacheView {
  private final case class Part(index: Int) extends Partition
}
