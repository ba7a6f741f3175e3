package lightgbm_spark.training

import lightgbm_spark.data.{Bins, Cells, SampledRows, loop}
import lightgbm_spark.loader.{ColumnSample, NativeDataset, closing}
import org.apache.spark.rdd.RDD

/** Runs LightGBM's own bin finder on the sample, in a task, so that the driver never holds it. */
private[lightgbm_spark] object BinFinder {
  private val ZeroThreshold = 1e-35f.toDouble

  def fit(sample: RDD[SampledRows], job: Job, cluster: Cluster): Bins =
    cluster.run(sample) { (executor, rows) =>
      /* Only the layout is wanted, but LightGBM allocates as many rows as it is told, and orders
       * its */
      // bundles by that count. The sample's count keeps the first small and the second stable.
      val session = job.open(executor)
      try new Bins(closing(emptyDataset(rows, job.binSample.size, job, session))(_.reference))
      finally session.selection.library.releaseThreads()
    }

  /** A Dataset of `rows` rows, with the bins of this sample. */
  def emptyDataset(
      sample: Iterator[SampledRows],
      rows: Int,
      job: Job,
      session: Session): NativeDataset = {
    closing(new ColumnSample(job.binSample.size, job.shape.width)) { columns =>
      var firstRow = 0
      sample.foreach { part =>
        append(columns, part.cells, firstRow)
        firstRow += part.cells.rows
      }
      NativeDataset.fromSample(
        session.selection.library,
        columns,
        rows,
        job.shape.trainingRows,
        session.params)
    }
  }

  /** Sorts the cells by column first, so that a column crosses to native memory in one copy. */
  private def append(columns: ColumnSample, cells: Cells, firstRow: Int): Unit = {
    val starts = new Array[Int](cells.width + 1)
    foreachNonZero(cells)((_, column, _) => starts(column + 1) += 1)
    loop(cells.width)(column => starts(column + 1) += starts(column))
    val next = starts.clone()
    val (rows, values) = (new Array[Int](starts.last), new Array[Double](starts.last))
    foreachNonZero(cells) { (row, column, value) =>
      rows(next(column)) = firstRow + row
      values(next(column)) = value
      next(column) += 1
    }
    loop(cells.width) { column =>
      val count = starts(column + 1) - starts(column)
      if (count > 0) columns.append(column, rows, values, starts(column), count)
    }
  }

  private def foreachNonZero(cells: Cells)(visitor: Cells.Visitor): Unit =
    cells.foreach((row, column, value) =>
      if (!(math.abs(value) <= ZeroThreshold)) visitor(row, column, value))
}
