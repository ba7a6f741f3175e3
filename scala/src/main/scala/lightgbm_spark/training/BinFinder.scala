package lightgbm_spark.training

import lightgbm_spark.data._
import lightgbm_spark.loader.{ColumnSample, NativeDataset, closing}
import lightgbm_spark.plan.refuse
import org.apache.spark.{SparkEnv, TaskContext}

/** Runs LightGBM's own bin finder on the sample, in tasks, so that the driver never holds it. */
private[lightgbm_spark] object BinFinder {
  private val ZeroThreshold = 1e-35f.toDouble
  // A split has a bit for every number up to its largest code.
  private val MostCodes = 1 << 27
  // Of the sample in one task, which takes 12 bytes for each.
  private val LeastCells = 1L << 18
  private val MostCells = 1L << 24

  /** @param slots how many tasks each executor runs at once */
  def fit(rows: Rows, job: Job, cluster: Cluster, slots: Seq[Int]): Bins =
    inTasks(taskCount(rows, job, slots.sum), rows, job, cluster, slots.foldLeft(1)(_ max _))

  /** Each task takes a range of columns. To LightGBM the others are empty, and it drops them. */
  private[training] def inTasks(
      tasks: Int,
      rows: Rows,
      job: Job,
      cluster: Cluster,
      slots: Int): Bins = {
    def firstColumn(task: Int) = (job.shape.width.toLong * task / tasks).toInt
    val ranges = Vector.tabulate(tasks)(task => firstColumn(task) until firstColumn(task + 1))
    val bins =
      Bins.joined(cluster.run(job.binSample.ofColumns(rows.blocks, ranges)) { (executor, sample) =>
        job.shape.requireHeap(isDriver = SparkEnv.get.executorId == "driver", isExecutor = true)
        val own = ranges(TaskContext.getPartitionId())
        // An empty column that is categorical would be kept.
        val categorical = job.plan.slots.categorical.filter(own.contains(_))
        val session = job.open(
          executor.sharedBy(tasks min slots),
          Seq("categorical_feature" -> categorical.mkString(",")))
        val checked = withinMemory(sample, job.binSample.size, tasks min slots).map { rows =>
          requireCodes(rows.cells, categorical, own.start, job); rows
        }
        // Only the layout is wanted, but LightGBM allocates as many rows as it is told, and orders
        // its bundles by that count. The sample's keeps the first small and the second stable.
        // For our learner there are no bundles, and sparse rows would be allocated in full.
        val room = if (job.learner == Learner.Cuda) 1 else job.binSample.size
        try
          closing(emptyDataset(checked, room, job, session, own.start))(
            _.reference(requireHeap(executor, tasks)))
        finally session.selection.library.releaseUnused()
      })
    for ((column, code) <- bins.largestCategory if code >= MostCodes) refuseCode(job, column, code)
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
  private def requireHeap(executor: Executor, tasks: Int)(ownBytes: Int): Unit = {
    val (bytes, limit) = (ownBytes.toLong * tasks, executor.modelLimit)
    if (bytes > 2 * limit.bytes)
      refuse(
        s"The bins of all features take ${bytes >> 20} MiB, but there is room for " +
          s"${2 * limit.bytes >> 20}. ${limit.cure(bytes / 2, "lower maxBin")}")
  }

  /** What LightGBM's cast makes of a larger one depends on the processor. */
  private def requireCodes(cells: Cells, categorical: Seq[Int], firstColumn: Int, job: Job): Unit =
    if (categorical.nonEmpty) {
      val codes = cells.keep(categorical.map(_ - firstColumn).toArray)
      loop(codes.rows)(codes.row(_).foreachActive { (at, code) =>
        if (code >= Int.MaxValue + 1.0) refuseCode(job, categorical(at), code)
      })
    }

  private def refuseCode(job: Job, column: Int, code: Any): Nothing =
    refuse(
      s"The categorical ${job.plan.slots.describe(column)} has the code $code, but codes " +
        s"must be below $MostCodes. Make it a string column, or use a StringIndexer.")

  /** Other learners than ours take LightGBM's bundles, for which it must see all columns. */
  private def taskCount(rows: Rows, job: Job, slots: Int): Int =
    if (job.learner != Learner.Cuda) 1
    else {
      import job.shape.{trainingRows, validationRows, width}
      val cells =
        (rows.storedCells.toDouble / (trainingRows + validationRows) * job.binSample.size).toLong
      val wanted = (cells / LeastCells min slots.toLong) max cells / MostCells + 1
      // Every task also pays a little for each column of the others.
      (wanted min width.toLong min cells / (64L * width) max 1).toInt
    }

  /** A Dataset of `rows` rows, with the bins of a sample of the columns from `firstColumn` on. */
  def emptyDataset(
      sample: Iterator[SampledRows],
      rows: Int,
      job: Job,
      session: Session,
      firstColumn: Int = 0): NativeDataset =
    closing(new ColumnSample(job.binSample.size, job.shape.width)) { columns =>
      var firstRow = 0
      sample.map(_.cells).foreach { cells =>
        cells match {
          case dense: Cells.Dense => append(columns, dense.values, firstRow, firstColumn)
          case sparse: Cells.Sparse => append(columns, sparse, firstRow, firstColumn)
        }
        firstRow += cells.rows
      }
      NativeDataset.fromSample(
        session.selection.library,
        columns,
        rows,
        job.shape.trainingRows,
        session.params)
    }

  private def append(
      columns: ColumnSample,
      cells: Values,
      firstRow: Int,
      firstColumn: Int): Unit = {
    val rows = new Array[Int](cells.rows)
    val values = new Array[Double](cells.rows)
    loop(cells.columns) { column =>
      cells.read(column, values)
      var count = 0
      loop(cells.rows) { row =>
        rows(count) = firstRow + row
        values(count) = values(row)
        count += (if (isZero(values(row))) 0 else 1)
      }
      if (count > 0) {
        columns.reserveAllRows(firstColumn + column)
        columns.append(firstColumn + column, rows, values, 0, count)
      }
    }
  }

  /** Sorts the cells by column first, so that a column crosses to native memory in one copy. */
  private def append(
      columns: ColumnSample,
      cells: Cells.Sparse,
      firstRow: Int,
      firstColumn: Int): Unit = {
    import cells.{indices, rowStarts, width}
    val stored = cells.stored
    val starts = new Array[Int](width + 1)
    loop(stored.length)(at => if (!isZero(stored(at))) starts(indices(at) + 1) += 1)
    loop(width)(column => starts(column + 1) += starts(column))
    val next = starts.clone()
    val (rows, values) = (new Array[Int](starts.last), new Array[Double](starts.last))
    loop(cells.rows) { row =>
      loop(rowStarts(row), rowStarts(row + 1)) { at =>
        if (!isZero(stored(at))) {
          rows(next(indices(at))) = firstRow + row
          values(next(indices(at))) = stored(at)
          next(indices(at)) += 1
        }
      }
    }
    loop(width) { column =>
      val count = starts(column + 1) - starts(column)
      if (count > 0) columns.append(firstColumn + column, rows, values, starts(column), count)
    }
  }

  private def isZero(value: Double): Boolean = math.abs(value) <= ZeroThreshold
}
