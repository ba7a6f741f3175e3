package lightgbm_spark.data.input

import scala.concurrent.{Await, ExecutionContext, Promise}
import scala.concurrent.duration.Duration
import scala.util.Try

import lightgbm_spark.data.block.{Block, Cells, Rows, RowsChanged}
import lightgbm_spark.data.categories.{StringCounts, Vocabulary}
import lightgbm_spark.model.{CategoryList, Limits}
import lightgbm_spark.features.ColumnResolver
import lightgbm_spark.plan.{DataShape, TrainingPlan, Validation}
import lightgbm_spark.shim.{CacheView, SparkBatch}
import lightgbm_spark.util.{loop, refuse, when}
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
    val vocabulary: Option[Vocabulary],
    val classNames: Vector[String])
    extends Rows
    with AutoCloseable {

  private val training = summaries.map(_.training)
  private val validation = summaries.map(_.validation)
  private val all = summaries.flatMap(own => Seq(own.training, own.validation))

  override def storedCells: Long = all.map(_.storedCells).sum

  /** Also covers whether strings share codes, since a collation changes the rows' codes. */
  override def checksum: Long = summaries.map(_.checksum.get).reduce(_ followedBy _).hash +
    vocabulary.count(_.hasSynonyms)

  override def coder: Cells => Cells = vocabulary.fold[Cells => Cells](identity)(_.coder)

  override def loaders(onlyCached: Boolean): RDD[() => Seq[Block]] = {
    val expected = summaries
    val trainingStarts = training.scanLeft(0L)(_ + _.rows)
    val validationStarts = validation.scanLeft(0L)(_ + _.rows)
    val classOf = classNames.zipWithIndex.toMap
    val classes = summaries.map(_.labelNames.map(own => classOf(own._1).toFloat).toArray)
    val source = if (onlyCached) new CacheView(cached) else cached
    source.mapPartitionsWithIndex { (partition, items) =>
      def demand(isAsBefore: Boolean) =
        if (!isAsBefore) throw new RowsChanged(s"Partition $partition had other rows")
      def placed(raw: Block) = {
        val stats = expected(partition).stats(raw.isValidation)
        demand(raw.cells.width == stats.width && raw.end <= stats.rows)
        val starts = if (raw.isValidation) validationStarts else trainingStarts
        if (classes(partition).nonEmpty) loop(raw.rows) { row =>
          // A label that is new here shows in the summary, which ends the task.
          raw.labels(row) =
            classes(partition)(raw.labels(row).toInt min classes(partition).length - 1)
        }
        raw.copy(start = starts(partition) + raw.start)
      }
      val own = items.filterNot(StringCounts.isPiece)
      own.flatMap { bytes =>
        // The last item of a partition is its summary.
        if (!own.hasNext) demand(PartitionSummary.unpack(bytes) == expected(partition))
        when(own.hasNext)(() => Seq(placed(Block.unpack(bytes))))
      }
    }
  }

  /** The number of classes that the labels show, which is at least 2. */
  private def classCount: Int = classNames.size max all.foldLeft(1.0)(_ max _.maxLabel).toInt + 1

  def trainsOnManyClasses: Boolean = classNames.size > 2 || training.exists(_.maxLabel > 1)

  /** Returns the shape of the data, and refuses rows that do not fit the plan. */
  def shapeFor(plan: TrainingPlan): DataShape = {
    def oneSize(column: String, sizes: Array[Int]): Int = sizes.filter(_ > 0).distinct match {
      case Array(first, other, _*) => refuse(BadRow.sizeMismatch(column, first, other).getMessage)
      case one => one.sum
    }
    val read = training.map(_.rows).sum
    val heldOut = plan.columns.validation
      .collect { case own: Validation.OfRows => own.count(read) }
      .getOrElse(0L)
    val shape = DataShape(
      read - heldOut,
      validation.map(_.rows).sum + heldOut,
      oneSize(plan.columns.features.name, all.map(_.width)),
      if (plan.isMulticlass) plan.classes.getOrElse(classCount) else 1
    )
    shape.check(plan)
    if (plan.infersObjective && classCount > 2)
      refuse(
        s"""Column "${plan.columns.label}" holds ${classCount - 1} in a validation row, but """ +
          "the training rows have only 0 and 1.")
    checkWeights(plan)
    checkQueries(plan)
    for (column <- plan.columns.scores) {
      val scores = oneSize(column, all.map(_.initScores))
      if (scores != shape.outputs)
        refuse(
          s"""Column "$column" holds $scores initial scores a row, but this fit needs """ +
            s"${shape.outputs}.")
    }
    shape
  }

  private def checkWeights(plan: TrainingPlan): Unit = for (column <- plan.columns.weight) {
    if (!training.exists(_.hasWeight)) refuse(s"""Column "$column" is 0 in every training row.""")
    if (!validation.exists(_.hasWeight) && validation.exists(_.rows > 0) && plan.patience.nonEmpty)
      refuse(s"""Early stopping has no metric: column "$column" is 0 in every validation row.""")
  }

  private def checkQueries(plan: TrainingPlan): Unit = {
    val longest =
      if (plan.metrics.contains("ndcg")) all.map(_.longestQuery).max
      else if (plan.objective == "lambdarank" && !plan.hasCustomObjective)
        training.map(_.longestQuery).max
      else 0
    if (longest > Limits.MaxQueryRows)
      refuse(
        s"""Column "${plan.columns.query.mkString}" has a query of $longest rows, but lambdarank """ +
          s"and ndcg take ${Limits.MaxQueryRows} at most.")
  }

  override def close(): Unit = {
    cached.unpersist()
    vocabulary.foreach(_.close())
  }
}

private[lightgbm_spark] object RowBlocks {

  /** Plans with equal keys read equal blocks from one input. */
  def keyOf(plan: TrainingPlan): Product =
    (plan.columns, plan.labels, plan.start.strings, plan.start.labels, needsChecksum(plan))

  private def needsChecksum(plan: TrainingPlan) = plan.distribution.checkpoints.path.nonEmpty

  def read(
      dataset: Dataset[_],
      plan: TrainingPlan,
      validation: Option[Dataset[_]] = None): RowBlocks = {
    val (columns, labels) = (plan.columns, plan.labels)
    val table = new ColumnResolver(dataset.schema)
    val withChecksum = needsChecksum(plan)
    val (strings, inputs) = (columns.features.strings, columns.features.inputs(table))
    val known = strings.map { at =>
      plan.start.strings.getOrElse(at, CategoryList(Vector.empty, inputs(at).collation))
    }
    val hasSynonyms = known.map(!_.collation.isBinary)
    validation.foreach(own =>
      Validation.requireAlike(columns, table, new ColumnResolver(own.schema)))
    def batches(frame: Dataset[_], isHeldOut: Boolean) =
      SparkBatch.of(InputFrame.of(frame, columns, isHeldOut))
    val cached = validation
      .foldLeft(batches(dataset, isHeldOut = false))(_ ++ batches(_, isHeldOut = true))
      .mapPartitions(new PartitionReader(columns, labels, hasSynonyms, withChecksum).read(_))
      .setName("lightgbm-spark row blocks")
      .persist(StorageLevel.MEMORY_AND_DISK)
    try {
      val summaries =
        summariesOf(cached.mapPartitions(items => Iterator(items.reduce((_, last) => last))))
      val vocabulary = when(strings.nonEmpty && summaries.nonEmpty) {
        val names = strings.map(inputs(_).name.mkString)
        Vocabulary.of(cached.filter(StringCounts.isPiece), strings, names, known)
      }
      new RowBlocks(
        cached,
        summaries,
        vocabulary,
        LabelNames.classesOf(summaries.toSeq.flatMap(_.labelNames), plan))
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
}
