package lightgbm_spark.data.input

import scala.concurrent.{Await, ExecutionContext, Promise}
import scala.concurrent.duration.Duration
import scala.util.Try

import lightgbm_spark.data.block.{Block, Rows, RowsChanged}
import lightgbm_spark.data.categories.{StringCounts, Vocabulary}
import lightgbm_spark.model.{CategoryList, Limits}
import lightgbm_spark.plan.{ColumnResolver, DataShape, TrainingPlan}
import lightgbm_spark.util.{refuse, when}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.Dataset
import org.apache.spark.storage.StorageLevel

/**
 * The input of a fit, read once and cached as blocks. `cached` holds the output of a
 * [[PartitionReader]] for each partition. Closing drops the cache.
 */
private[lightgbm_spark] final class RowBlocks private (
    cached: RDD[Array[Byte]],
    summaries: Array[PartitionSummary],
    val vocabulary: Option[Vocabulary])
    extends Rows
    with AutoCloseable {

  override def storedCells: Long = summaries.map(_.storedCells).sum

  /** Also covers whether strings share codes, since a collation changes the rows' codes. */
  override def checksum: Long = summaries.map(_.checksum).reduce(_ followedBy _).hash +
    vocabulary.count(_.hasSynonyms)

  override def blocks: RDD[Block] = {
    val (expected, codes) = (summaries, vocabulary.map(_.coder))
    val trainingStarts = summaries.scanLeft(0L)(_ + _.training.rows)
    val validationStarts = summaries.scanLeft(0L)(_ + _.validation.rows)
    cached.mapPartitionsWithIndex { (partition, items) =>
      val own = items.filterNot(StringCounts.isPiece)
      own.flatMap { bytes =>
        // The last item of a partition is its summary.
        val block = when(own.hasNext)(Block.unpack(bytes))
        val isAsBefore = block.fold(PartitionSummary.unpack(bytes) == expected(partition))(
          _.cells.width == expected(partition).width)
        if (!isAsBefore) throw new RowsChanged(s"Partition $partition had other rows")
        block.map { raw =>
          val starts = if (raw.isValidation) validationStarts else trainingStarts
          codes.fold(raw)(_(raw)).copy(start = starts(partition) + raw.start)
        }
      }
    }
  }

  /** Returns the shape of the data, and refuses rows that do not fit the plan. */
  def shapeFor(plan: TrainingPlan): DataShape = {
    val training = summaries.foldLeft(RowStats.Empty)(_ + _.training)
    val validation = summaries.foldLeft(RowStats.Empty)(_ + _.validation)
    def oneSize(column: String, sizes: Array[Int]): Int = sizes.filter(_ > 0).distinct match {
      case Array(first, other, _*) => refuse(PartitionReader.sizeMismatch(column, first, other))
      case one => one.sum
    }
    def inferredClasses = summaries.foldLeft(1.0)(_ max _.maxLabel).toInt + 1
    val shape = DataShape(
      training.rows,
      validation.rows,
      oneSize(plan.columns.features.name, summaries.map(_.width)),
      if (plan.isMulticlass) plan.classes.getOrElse(inferredClasses) else 1
    )
    shape.check(plan)
    RowBlocks.check(plan, training, validation)
    for (column <- plan.columns.initScore) {
      val scores = oneSize(column, summaries.map(_.initScores))
      if (scores != shape.outputs)
        refuse(
          s"""Column "$column" holds $scores initial scores a row, but this fit needs """ +
            s"${shape.outputs}.")
    }
    shape
  }

  override def close(): Unit = {
    cached.unpersist()
    vocabulary.foreach(_.close())
  }
}

private[lightgbm_spark] object RowBlocks {
  def read(dataset: Dataset[_], plan: TrainingPlan): RowBlocks = {
    val (columns, labels) = (plan.columns, plan.labels)
    val table = new ColumnResolver(dataset.schema)
    val scoresAreVectors = InputFrame.hasVectorScores(table, columns)
    val (strings, inputs) = (columns.features.strings, columns.features.inputs(table))
    val known = strings.map { at =>
      plan.start.strings.getOrElse(at, CategoryList(Vector.empty, inputs(at).collation))
    }
    val hasSynonyms = known.map(!_.collation.isBinary)
    val cached = InputRow
      .of(InputFrame.of(dataset, table, columns), strings.toArray)
      .mapPartitions(new PartitionReader(columns, labels, scoresAreVectors, hasSynonyms).read(_))
      .setName("lightgbm-spark row blocks")
      .persist(StorageLevel.MEMORY_AND_DISK)
    try {
      val summaries =
        summariesOf(cached.mapPartitions(items => Iterator(items.reduce((_, last) => last))))
      val vocabulary = when(strings.nonEmpty && summaries.nonEmpty) {
        val names = strings.map(inputs(_).name.mkString)
        Vocabulary.of(cached.filter(StringCounts.isPiece), strings, names, known)
      }
      new RowBlocks(cached, summaries, vocabulary)
    } catch {
      case failure: Throwable =>
        cached.unpersist()
        throw failure
    }
  }

  /** Collects each partition's summary, and cancels the job as soon as one reports a bad row. */
  private def summariesOf(ends: RDD[Array[Byte]]): Array[PartitionSummary] = {
    val summaries = new Array[PartitionSummary](ends.getNumPartitions)
    val outcome = Promise[Unit]()
    def keep(partition: Int, bytes: Array[Byte]): Unit = {
      summaries(partition) = PartitionSummary.unpack(bytes)
      summaries(partition).error.foreach(text => outcome.tryComplete(Try(refuse(text))))
    }
    val job =
      ends.context.submitJob(ends, (_: Iterator[Array[Byte]]).next(), summaries.indices, keep, ())
    job.onComplete(outcome.tryComplete)(ExecutionContext.fromExecutor(_.run()))
    try Await.result(outcome.future, Duration.Inf)
    finally if (!job.isCompleted) job.cancel()
    summaries
  }

  private def check(plan: TrainingPlan, training: RowStats, validation: RowStats): Unit = {
    for (column <- plan.columns.weight) {
      if (!training.hasWeight) refuse(s"""Column "$column" is 0 in every training row.""")
      if (!validation.hasWeight && plan.patience.nonEmpty)
        refuse(s"""Early stopping has no metric: column "$column" is 0 in every validation row.""")
    }
    val longest =
      if (plan.metrics.contains("ndcg")) (training + validation).longestQuery
      else if (plan.objective == "lambdarank" && plan.customObjective.isEmpty) training.longestQuery
      else 0
    if (longest > Limits.MaxQueryRows)
      refuse(
        s"""Column "${plan.columns.query.mkString}" has a query of $longest rows, but lambdarank """ +
          s"and ndcg take ${Limits.MaxQueryRows} at most.")
  }
}
