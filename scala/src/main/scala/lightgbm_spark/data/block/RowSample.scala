package lightgbm_spark.data.block

import lightgbm_spark.config.Keys
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.{mix, when}
import org.apache.spark.rdd.RDD

/** The sampled raw training rows of one block, with their global indices and initial scores. */
private[lightgbm_spark] final case class SampledRows(
    indices: Array[Long],
    cells: Cells,
    initScores: Array[Array[Double]]) {
  private[data] def pack: Array[Byte] = ByteCodec.pack { out =>
    out.longs(indices)
    Cells.write(cells, out, mayHalve = true)
    out.doubles(initScores.flatten)
  }
}

private[lightgbm_spark] object SampledRows {
  private[data] def unpack(bytes: Array[Byte]): SampledRows = {
    val in = new ByteCodec.Reader(bytes)
    val (indices, cells, scores) = (in.longs(), Cells.read(in), in.doubles())
    SampledRows(indices, cells, scores.grouped(scores.length / cells.rows max 1).toArray)
  }
}

/**
 * Samples exactly `size` of `rows` training rows, one from each of `size` equal ranges. The choice
 * depends only on the global row index, not on partitioning, and covers sorted input evenly.
 */
private[lightgbm_spark] final case class RowSample private (rows: Long, size: Int, seed: Int) {

  /** Returns the sampled row indices from `start` until `end`, in order. */
  def within(start: Long, end: Long): Array[Long] =
    Iterator.range(countBefore(start), size).map(pick).takeWhile(_ < end).toArray

  /** Returns how many of the sampled rows come before this one. */
  def countBefore(row: Long): Int =
    Iterator.range((BigInt(row) * size / rows).toInt, size).find(pick(_) >= row).getOrElse(size)

  /** Returns the whole sample in one partition, in the order of its rows. */
  def inOrder(all: Rows): RDD[SampledRows] = {
    val code = all.coder
    val parts = all.uncoded.flatMap(block => from(block, code).map(block.start -> _.pack))
    ByteShuffle.sorted(parts).map(SampledRows.unpack)
  }

  /** Returns the sample with one partition for each range of columns, holding only those. */
  def ofColumns(all: Rows, ranges: Seq[Range]): RDD[SampledRows] =
    gathered(all, ranges.size) { (_, rows) =>
      ranges.zipWithIndex.map { case (columns, at) =>
        val cells =
          if (columns.size == rows.cells.width) rows.cells
          else rows.cells.selectColumns(columns.toArray)
        at -> SampledRows(Array.empty, cells, Array.empty)
      }
    }

  /** Returns one partition for each range of rows, with the sample of the blocks it overlaps. */
  def ofRows(all: Rows, ranges: Seq[(Long, Long)]): RDD[SampledRows] =
    gathered(all, ranges.size) { (block, rows) =>
      ranges.zipWithIndex.collect {
        case ((start, end), at) if start < block.end && block.start < end => at -> rows
      }
    }

  /** Shuffles the sampled rows to the partitions that `share` names. They arrive in any order. */
  private def gathered(all: Rows, partitions: Int)(
      share: (Block, SampledRows) => Seq[(Int, SampledRows)]): RDD[SampledRows] = {
    val code = all.coder
    val parts = all.uncoded.flatMap { block =>
      for (rows <- from(block, code).toList; (partition, part) <- share(block, rows))
        yield partition -> part.pack
    }
    ByteShuffle(parts, partitions).map(SampledRows.unpack)
  }

  /** Returns the sampled rows of a block, if it has any. `code` is that of [[Rows.coder]]. */
  def from(block: Block, code: Cells => Cells): Option[SampledRows] =
    when(!block.isValidation)(within(block.start, block.end)).filter(_.nonEmpty).map { indices =>
      val local = indices.map(index => (index - block.start).toInt)
      val cells = if (local.length == block.rows) block.cells else block.cells.selectRows(local)
      val scored = if (block.initScores.isEmpty) Array.emptyIntArray else local
      SampledRows(indices, code(cells), scored.map(block.initScoresOf))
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

  /** Returns the sample from which LightGBM finds the bins. */
  def forBins(plan: TrainingPlan, shape: DataShape): RowSample =
    upTo(plan.settings(Keys.BinSampleCount), shape.trainingRows, plan.settings.dataSeed)
}
