package lightgbm_spark.data.partition

import lightgbm_spark.data.block.Block
import lightgbm_spark.plan.DataShape
import lightgbm_spark.util.loop
import org.apache.spark.rdd.RDD

/** Divides a ranker's rows about evenly, with each query whole on one worker. */
private[lightgbm_spark] object QueryRanges {

  /** Returns fewer ranges than `workers` if there are too few training queries for one each. */
  def of(blocks: RDD[Block], shape: DataShape, workers: Int): Partitioning.Ranges = {
    val even = Partitioning.Ranges.even(shape, workers)
    val found = blocks.mapPartitions(candidates(_, even)).collect()
    def starts(isValidation: Boolean) =
      found.filter(_._1 == isValidation).map(_._2).distinct.sorted.toVector
    val training = spread(starts(isValidation = false), shape.trainingRows, workers)
    val validation = spread(starts(isValidation = true), shape.validationRows, training.size - 1)
    Partitioning.Ranges(training, validation.padTo(training.size, shape.validationRows))
  }

  /** Returns the first rows of a partition's queries near its ends and near each even cut. */
  private def candidates(
      blocks: Iterator[Block],
      even: Partitioning.Ranges): Iterator[(Boolean, Long)] = {
    val starts = Array.fill(2)(Array.newBuilder[Long])
    val last = Array.fill(2)(Option.empty[Long])
    for (block <- blocks; kind = if (block.isValidation) 1 else 0) loop(block.rows) { row =>
      if (!last(kind).contains(block.queries(row))) {
        starts(kind) += block.start + row
        last(kind) = Some(block.queries(row))
      }
    }
    for {
      (cuts, kind) <- Iterator(even.training, even.validation).zipWithIndex
      own = starts(kind).result()
      near = cuts.map(cut => own.count(_ < cut)).distinct
      at <- near.flatMap(at => at - even.workers to at + even.workers).distinct.iterator
      if own.isDefinedAt(at)
    } yield (kind == 1, own(at))
  }

  /** Moves each even cut to the nearest query start that still leaves every worker a query. */
  private def spread(starts: Vector[Long], rows: Long, most: Int): Vector[Long] = {
    val workers = most min starts.size
    val chosen = (1 until workers).scanLeft(0) { (previous, rank) =>
      (previous + 1 to starts.size - (workers - rank)).minBy(at =>
        (starts(at) - rows * rank / workers).abs)
    }
    chosen.take(workers).map(starts).toVector :+ rows
  }
}
