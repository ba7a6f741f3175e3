package lightgbm_spark.data.block

import org.apache.spark.{HashPartitioner, SparkConf}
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

  /** Each item goes to the partition whose number it has, and they arrive in any order. */
  def apply(items: RDD[(Int, Array[Byte])], partitions: Int): RDD[Array[Byte]] =
    new ShuffledRDD[Int, Array[Byte], Array[Byte]](items, new HashPartitioner(partitions))
      .setSerializer(serializer)
      .values

  /** Gathers all items in one partition, in the order of their keys. */
  def sorted(items: RDD[(Long, Array[Byte])]): RDD[Array[Byte]] =
    new ShuffledRDD[Long, Array[Byte], Array[Byte]](items, new HashPartitioner(1))
      .setSerializer(serializer)
      .setKeyOrdering(Ordering.Long)
      .values
}
