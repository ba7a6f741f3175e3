package lightgbm_spark.data.categories

import java.util.concurrent.atomic.AtomicLong

import scala.collection.immutable.BitSet
import scala.collection.mutable

import lightgbm_spark.data.block.{ByteShuffle, Cells}
import lightgbm_spark.data.categories.CodeTable.Table
import lightgbm_spark.data.categories.StringCounts.Piece
import lightgbm_spark.model.CategoryList
import lightgbm_spark.util.{loop, refuse}
import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD

/**
 * The codes of a fit's string features, whose positions are `features`.
 *
 * The input is read once, before any code is known. So a raw block has a hash in place of each
 * string, which is replaced by the code as the block is used. The strings themselves stay on the
 * executors in `pieces`, a shuffle with one partition for each feature. The driver fetches only the
 * strings that the trees use.
 */
private[lightgbm_spark] final class Vocabulary private (
    features: Vector[Int],
    pieces: RDD[Array[Byte]],
    tables: Array[Table])
    extends AutoCloseable {
  private val shared = tables.map(pieces.context.broadcast(_))

  /** Whether some strings share a code. */
  def hasSynonyms: Boolean = tables.exists { case (_, codes) =>
    codes.max < codes.count(_ >= 0) - 1
  }

  private[data] def coder: Cells => Cells = Vocabulary.coder(features, shared)

  /** For each feature, fetches the input's strings that have a `wanted` code, with their codes. */
  def spellings(wanted: Int => Set[Int]): Map[Int, Seq[(String, Int)]] = {
    val codesByHash = features.indices.map { at =>
      val ((hashes, codes), used) = (tables(at), BitSet.empty ++ wanted(features(at)))
      val found = mutable.ArrayBuffer.empty[(Double, Int)]
      loop(codes.length) { slot =>
        if (codes(slot) >= 0 && used.contains(codes(slot))) found += hashes(slot) -> codes(slot)
      }
      CodeTable.of(found)
    }
    val found = Vocabulary.lookUp(pieces, codesByHash)
    features.indices.map { at =>
      features(at) -> found(at).toSeq.sorted.map(text =>
        text -> CodeTable.codeOf(codesByHash(at), StringCounts.hashOf(text)))
    }.toMap
  }

  /** Drops the executors' copies of the codes. They fetch them again if they need them. */
  override def close(): Unit = shared.foreach(_.unpersist())
}

private[lightgbm_spark] object Vocabulary {
  // More tasks would cut the pieces too small for a shuffle.
  private val MaxMergingTasks = 64

  /**
   * Computes the codes from the string counts in `all`. For each string feature, `names` has the
   * name of its column, and `known` has its collation and the strings of a warm start.
   */
  def of(
      all: RDD[Array[Byte]],
      features: Vector[Int],
      names: Vector[String],
      known: Vector[CategoryList]): Vocabulary = {
    val pieces =
      ByteShuffle(merged(all, features.size).keyBy(StringCounts.featureOf), features.size)
    val (earlier, collations) =
      (pieces.context.broadcast(known.map(_.texts.toArray).toArray), known.map(_.collation))
    val coded = pieces.mapPartitionsWithIndex { (at, own) =>
      // A refusal is returned as a value, because Spark would retry a task that threw.
      Iterator(
        try
          Right(StringCodes.of(own.map(new Piece(_)), earlier.value(at), collations(at), names(at)))
        catch { case refusal: IllegalArgumentException => Left(refusal.getMessage) })
    }
    try new Vocabulary(features, pieces, gathered(coded))
    finally earlier.unpersist()
  }

  /**
   * Adds up the partitions' counts in tasks that each take some strings of every feature. A
   * feature's own task would otherwise meet each string again for every partition.
   */
  private def merged(all: RDD[Array[Byte]], features: Int): RDD[Array[Byte]] = {
    val tasks = all.getNumPartitions min all.context.defaultParallelism min MaxMergingTasks
    ByteShuffle(all.flatMap(StringCounts.split(_, tasks)), tasks)
      .mapPartitions(new PartitionStrings(Vector.fill(features)(false)).merged(_))
  }

  /**
   * Collects the tables on the driver, which must hold each table and its broadcast. Once they
   * would not fit in the heap, further tables are dropped as they arrive and the fit is refused.
   */
  private def gathered(coded: RDD[Either[String, Table]]): Array[Table] = {
    val results = new Array[Either[String, Table]](coded.getNumPartitions)
    val (values, heap) = (new AtomicLong, Runtime.getRuntime.maxMemory)
    def needed = values.get * 12 * 6
    coded.context.runJob(
      coded,
      (own: Iterator[Either[String, Table]]) => own.next(),
      (at: Int, result: Either[String, Table]) => {
        result.foreach(table => values.addAndGet(table._2.count(_ >= 0).toLong))
        if (needed <= heap) results(at) = result
      }
    )
    if (needed > heap)
      refuse(
        s"The string columns have $values different values, whose codes need a driver with a " +
          s"heap of ${needed >> 20} MiB. It has ${heap >> 20}, so raise spark.driver.memory.")
    results.map(_.fold(refuse, identity))
  }

  private def coder(features: Vector[Int], tables: Array[Broadcast[Table]]) =
    (cells: Cells) => {
      val changes = features.indices.map { at =>
        features(at) -> (CodeTable.encode(_: Array[Double], tables(at).value))
      }
      new Cells.Dense(cells.asInstanceOf[Cells.Dense].values.changed(changes.toMap))
    }

  /** Returns each feature's strings whose hashes are in its table. */
  private def lookUp(pieces: RDD[Array[Byte]], tables: Seq[Table]): Array[Array[String]] =
    pieces.context.runJob(
      pieces,
      (task: TaskContext, own: Iterator[Array[Byte]]) => {
        val wanted = tables(task.partitionId())
        val (seen, found) = (CodeTable.empty(wanted._1.length), mutable.ArrayBuffer.empty[String])
        for (piece <- own.map(new Piece(_)); record <- piece.records) {
          val hash = piece.hash(record)
          if (CodeTable.codeOf(wanted, hash) >= 0 && CodeTable.put(seen, hash, 0))
            found += piece.text(record)
        }
        found.toArray
      }
    )
}
