package lightgbm_spark.training

import lightgbm_spark.backend.NativeSession
import lightgbm_spark.cluster.{Cluster, ExecutorEnv, NativeMemory}
import lightgbm_spark.config.Keys
import lightgbm_spark.data.binning.{Bins, SampleDataset}
import lightgbm_spark.data.block.{Cells, Rows, SampledRows}
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.{closing, loop, refuse}
import org.apache.spark.{SparkEnv, TaskContext}

/** Runs LightGBM's own bin finder on the sample, in tasks, so that the driver never holds it. */
private[lightgbm_spark] object BinFinder {
  // A split has a bit for every number up to its largest code.
  private val MaxCodes = 1 << 27
  // Of the sample in one task, which takes 12 bytes for each.
  private val MinCells = 1L << 18
  private val MaxCells = 1L << 24

  /** @param slots how many tasks each executor runs at once */
  def fit(rows: Rows, context: TrainingContext, cluster: Cluster, slots: Seq[Int]): Bins =
    inTasks(taskCount(rows, context, slots.sum), rows, context, cluster, slots.foldLeft(1)(_ max _))

  /** Each task takes a range of columns. To LightGBM the others are empty, and it drops them. */
  private[training] def inTasks(
      tasks: Int,
      rows: Rows,
      context: TrainingContext,
      cluster: Cluster,
      slots: Int): Bins = {
    import context.{backend, binSample, plan, shape}
    def firstColumn(task: Int) = (shape.width.toLong * task / tasks).toInt
    val ranges = Vector.tabulate(tasks)(task => firstColumn(task) until firstColumn(task + 1))
    val bins =
      Bins.joined(cluster.run(binSample.ofColumns(rows.blocks, ranges)) { (executor, sample) =>
        shape.requireHeap(isDriver = SparkEnv.get.executorId == "driver", isExecutor = true)
        val own = ranges(TaskContext.getPartitionId())
        // An empty column that is categorical would be kept.
        val categorical = plan.slots.categorical.filter(own.contains(_))
        val session = NativeSession.open(backend, plan, shape, executor.sharedBy(tasks min slots))(
          Seq(Keys.CategoricalFeature.set(categorical)))
        val checked = withinMemory(sample, binSample.size, tasks min slots).map { rows =>
          requireCodes(rows.cells, categorical, own.start, context); rows
        }
        // Only the layout is wanted, but LightGBM allocates as many rows as it is told, and orders
        // its bundles by that count. The sample's keeps the first small and the second stable.
        // For our learner there are no bundles, and sparse rows would be allocated in full.
        val room = if (backend.keepsRowsInDataset) binSample.size else 1
        val dataset = new SampleDataset(binSample, shape.width, own.start)
        try
          closing(dataset.create(session.library, session.params, checked, room))(
            _.reference(requireHeap(executor, tasks)))
        finally session.library.releaseUnused()
      })
    for ((column, code) <- bins.largestCategory if code >= MaxCodes)
      refuseCode(context, column, code)
    bins
  }

  /** The first rows of the sample show how much of it is not zero, and so what it will take. */
  private def withinMemory(
      sample: Iterator[SampledRows],
      size: Int,
      tasks: Int): Iterator[SampledRows] = {
    var (rows, cells) = (0L, 0L)
    sample.map { part =>
      if (rows <= size / 32) {
        rows += part.cells.rows
        cells += part.cells.nonZeros
        if (rows > size / 32) NativeMemory.checkSample(cells * size / rows, tasks)
      }
      part
    }
  }

  /** The bins take the same way to the driver as a model does. */
  private def requireHeap(executor: ExecutorEnv, tasks: Int)(ownBytes: Int): Unit = {
    val (bytes, limit) = (ownBytes.toLong * tasks, executor.modelLimit)
    if (bytes > 2 * limit.bytes)
      refuse(
        s"The bins of all features take ${bytes >> 20} MiB, but there is room for " +
          s"${2 * limit.bytes >> 20}. ${limit.cure(bytes / 2, "lower maxBin")}")
  }

  /** What LightGBM's cast makes of a larger one depends on the processor. */
  private def requireCodes(
      cells: Cells,
      categorical: Seq[Int],
      firstColumn: Int,
      context: TrainingContext): Unit =
    if (categorical.nonEmpty) {
      val codes = cells.keep(categorical.map(_ - firstColumn).toArray)
      loop(codes.rows)(codes.row(_).foreachActive { (at, code) =>
        if (code >= Int.MaxValue + 1.0) refuseCode(context, categorical(at), code)
      })
    }

  private def refuseCode(context: TrainingContext, column: Int, code: Any): Nothing =
    refuse(
      s"The categorical ${context.plan.slots.describe(column)} has the code $code, but codes " +
        s"must be below $MaxCodes. Make it a string column, or use a StringIndexer.")

  /** Other learners than ours take LightGBM's bundles, for which it must see all columns. */
  private def taskCount(rows: Rows, context: TrainingContext, slots: Int): Int =
    if (context.backend.keepsRowsInDataset) 1
    else {
      import context.shape.{trainingRows, validationRows, width}
      val cells =
        (rows.storedCells.toDouble / (trainingRows + validationRows) * context.binSample.size).toLong
      val wanted = (cells / MinCells min slots.toLong) max cells / MaxCells + 1
      // Every task also pays a little for each column of the others.
      (wanted min width.toLong min cells / (64L * width) max 1).toInt
    }

}
