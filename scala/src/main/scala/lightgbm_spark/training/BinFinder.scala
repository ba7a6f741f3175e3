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
  // A categorical split stores a bit for every number up to its largest code, hence this limit.
  private val MaxCodes = 1 << 27
  // These bound the sampled cells in one task, which needs 12 bytes of native memory for each.
  private val MinCells = 1L << 18
  private val MaxCells = 1L << 24

  /** Finds the bins of all features. `slots` has the number of task slots of each executor. */
  def fit(rows: Rows, context: TrainingContext, cluster: Cluster, slots: Seq[Int]): Bins =
    inTasks(taskCount(rows, context, slots.sum), rows, context, cluster, slots.foldLeft(1)(_ max _))

  /** Gives each task a range of columns. LightGBM sees the others as empty, and drops them. */
  private[training] def inTasks(
      tasks: Int,
      rows: Rows,
      context: TrainingContext,
      cluster: Cluster,
      slots: Int): Bins = {
    import context.{backend, binSample, plan, shape}
    def firstColumn(task: Int) = (shape.width.toLong * task / tasks).toInt
    val ranges = Vector.tabulate(tasks)(task => firstColumn(task) until firstColumn(task + 1))
    // LightGBM's bins do not depend on the order of the sample, but its bundles do.
    val mayBundle = tasks == 1 && backend.keepsRowsInDataset
    val sampled = if (mayBundle) binSample.inOrder(rows) else binSample.ofColumns(rows, ranges)
    val bins =
      Bins.joined(cluster.run(sampled) { (executor, sample) =>
        shape.requireHeap(isDriver = SparkEnv.get.executorId == "driver", isExecutor = true)
        val own = ranges(TaskContext.getPartitionId())
        // LightGBM would keep an empty column if it were declared categorical.
        val categorical = plan.slots.categorical.filter(own.contains(_))
        val session = NativeSession.open(backend, plan, shape, executor.sharedBy(tasks min slots))(
          Seq(Keys.CategoricalFeature.set(categorical)))
        val checked = withinMemory(sample, binSample.size, tasks min slots).map { rows =>
          requireCodes(rows.cells, categorical, own.start, context); rows
        }
        // Only the bins are wanted, but LightGBM allocates as many rows as it is told, and orders
        // its feature bundles by that count. The sample's size keeps the memory small and the order
        // stable. Our learner has no bundles and would allocate sparse rows in full, so it gets 1.
        val room = if (backend.keepsRowsInDataset) binSample.size else 1
        val dataset = new SampleDataset(binSample, shape.width, own.start)
        session.library.releasingUnused(
          closing(dataset.create(session.library, session.params, checked, room))(
            _.reference(requireHeap(executor, tasks))))
      })
    for ((column, code) <- bins.largestCategory if code >= MaxCodes)
      refuseCode(context, column, code)
    bins
  }

  /** Estimates the sample's non-zero cells from its first rows, and fails if they cannot fit. */
  private def withinMemory(
      sample: Iterator[SampledRows],
      size: Int,
      tasks: Int): Iterator[SampledRows] = {
    var (rows, cells) = (0L, 0L)
    sample.map { part =>
      if (rows <= size / 32) {
        rows += part.cells.rows
        cells += part.cells.nonZeros
        if (rows > size / 32) NativeMemory.here.checkSample(cells * size / rows, tasks)
      }
      part
    }
  }

  /** Fails if the bins are too large for the driver, which they reach as a model does. */
  private def requireHeap(executor: ExecutorEnv, tasks: Int)(ownBytes: Int): Unit = {
    val (bytes, limit) = (ownBytes.toLong * tasks, executor.modelLimit)
    if (bytes > 2 * limit.bytes)
      refuse(
        s"The bins of all features take ${bytes >> 20} MiB, but there is room for " +
          s"${2 * limit.bytes >> 20}. ${limit.cure(bytes / 2, "lower maxBin")}")
  }

  /** Refuses codes beyond an Int, since LightGBM's cast of those depends on the processor. */
  private def requireCodes(
      cells: Cells,
      categorical: Seq[Int],
      firstColumn: Int,
      context: TrainingContext): Unit =
    if (categorical.nonEmpty) {
      val codes = cells.selectColumns(categorical.map(_ - firstColumn).toArray)
      loop(codes.rows)(codes.row(_).foreachActive { (at, code) =>
        if (code >= Int.MaxValue + 1.0) refuseCode(context, categorical(at), code)
      })
    }

  private def refuseCode(context: TrainingContext, column: Int, code: Any): Nothing =
    refuse(
      s"The categorical ${context.plan.slots.describe(column)} has the code $code, but codes " +
        s"must be below $MaxCodes. Make it a string column, or use a StringIndexer.")

  /** Stock learners need a single task, since LightGBM must see all columns to bundle them. */
  private def taskCount(rows: Rows, context: TrainingContext, slots: Int): Int =
    if (context.backend.keepsRowsInDataset) 1
    else {
      import context.shape.{trainingRows, validationRows, width}
      val cells =
        (rows.storedCells.toDouble / (trainingRows + validationRows) * context.binSample.size).toLong
      val wanted = (cells / MinCells min slots.toLong) max cells / MaxCells + 1
      // The last limit is there because a task also spends some time on other tasks' columns.
      (wanted min width.toLong min cells / (64L * width) max 1).toInt
    }

}
