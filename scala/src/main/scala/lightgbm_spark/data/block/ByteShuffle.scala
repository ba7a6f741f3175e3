package lightgbm_spark.data.block

import scala.reflect.ClassTag

import org.apache.spark.{Partitioner, SparkConf}
import org.apache.spark.rdd.{RDD, ShuffledRDD}
import org.apache.spark.serializer.JavaSerializer

/**
 * Shuffles packed bytes. Spark would pick Kryo for them, which every task has to set up anew, and
 * which a new JVM takes a second to load.
 */
private[lightgbm_spark] object ByteShuffle {

  /** By default, a stream would keep the last hundred arrays that it has written or read. */
  private val serializer =
    new JavaSerializer(new SparkConf(false).set("spark.serializer.objectStreamReset", "1"))

  def apply[K: ClassTag](
      items: RDD[(K, Array[Byte])],
      partitioner: Partitioner,
      order: Ordering[K] = null): RDD[Array[Byte]] =
    new ShuffledRDD[K, Array[Byte], Array[Byte]](items, partitioner)
      .setSerializer(serializer)
      .setKeyOrdering(order)
      .values
}
