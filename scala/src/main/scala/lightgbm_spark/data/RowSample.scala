package lightgbm_spark.data

import org.apache.spark.Partitioner
import org.apache.spark.rdd.RDD

/** Raw training rows of one block, with their global indices and their initial scores. */
private[lightgbm_spark] final case class SampledRows(
    indices: Array[Long],
    cells: Cells,
    initScores: Array[Array[Double]])

/**
 * A sample of exactly `size` of `rows` training rows: one from each of `size` equal stretches. It
 * depends on the global index alone, so not on the partitioning, and it covers sorted input evenly.
 */
private[lightgbm_spark] final case class RowSample private (rows: Long, size: Int, seed: Int) {

  /** The sampled indices from `start` to before `end`, in order. */
  def within(start: Long, end: Long): Array[Long] = {
    val first = (BigInt(start) * size / rows).toInt
    Iterator.range(first, size).map(pick).dropWhile(_ < start).takeWhile(_ < end).toArray
  }

  /** The sample as one partition, in the order of its rows. */
  def of(blocks: RDD[Block]): RDD[SampledRows] =
    of(blocks, Division.Ranges(Vector(0, rows), Vector(0, 0)))

  /** A partition for each worker, with the parts of which it holds any row. */
  def of(blocks: RDD[Block], division: Division.InOrder): RDD[SampledRows] =
    blocks
      .filter(!_.isValidation)
      .flatMap { block =>
        def holds(rank: Int) = division.firstRow(rank) < block.end &&
          block.start < division.firstRow(rank) + division.rows(rank, isValidation = false)
        for (part <- from(block).toList; rank <- 0 until division.workers if holds(rank))
          yield (rank, block.start) -> part
      }
      .repartitionAndSortWithinPartitions(new RowSample.ByRank(division.workers))
      .values

  private def from(block: Block): Option[SampledRows] =
    Some(within(block.start, block.end)).filter(_.nonEmpty).map { indices =>
      val local = indices.map(index => (index - block.start).toInt)
      val cells = if (local.length == block.rows) block.cells else block.cells.take(local)
      SampledRows(
        indices,
        cells,
        if (block.initScores.isEmpty) Array.empty else local.map(block.initScoresOf))
    }

  private def pick(stretch: Int): Long = {
    def startOf(n: Long) = n * (rows / size) + n * (rows % size) / size
    val start = startOf(stretch.toLong)
    start + (mix(mix(seed.toLong) + stretch) >>> 1) % (startOf(stretch + 1L) - start)
  }
}

private[lightgbm_spark] object RowSample {
  def upTo(size: Int, rows: Long, seed: Int): RowSample =
    new RowSample(rows, math.min(size.toLong, rows).toInt, seed)

  private final class ByRank(override val numPartitions: Int) extends Partitioner {
    override def getPartition(key: Any): Int = key.asInstanceOf[(Int, Long)]._1
  }
}
