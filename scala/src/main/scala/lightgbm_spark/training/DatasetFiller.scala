package lightgbm_spark.training

import scala.collection.mutable.ArrayBuilder

import lightgbm_spark.data.{Block, Cells, FeatureBins, loop}
import lightgbm_spark.loader.NativeDataset
import lightgbm_spark.metrics.Targets
import lightgbm_spark.plan.{DataShape, refuse}

/**
 * Fills a Dataset from binned blocks, which may come in any order. LightGBM takes only values, so
 * each bin is pushed as one value within it: that gives the Dataset which the raw values would.
 *
 * @param held the columns of the blocks, unless they have all
 */
private[training] final class DatasetFiller(
    val dataset: NativeDataset,
    allBins: Array[FeatureBins],
    held: Option[Array[Int]],
    job: Job,
    hasInitScores: Boolean) {
  import job.plan.columns
  import job.shape.{outputs, width}

  private val rows = dataset.rows
  private val columnOf = held.getOrElse(Array.range(0, width))
  private val bins = columnOf.map(allBins)
  if (hasInitScores && rows.toLong * outputs > DataShape.MostRows) {
    refuse(
      s"$rows rows of $outputs initial scores are more than the ${DataShape.MostRows} that a " +
        "worker holds.")
  }
  private val labels = new Array[Float](rows)
  private val weights = columns.weight.map(_ => new Array[Float](rows))
  private val initScores =
    Some(outputs).filter(_ => hasInitScores).map(count => new Array[Double](rows * count))
  private val queries = columns.query.map(_ => new Array[Long](rows))
  private var rowsAdded = 0L

  /**
   * Features whose zeros must be spelt out. A Dataset that is made from a serialized reference
   * gives an absent cell the most frequent bin, even where that is not the bin of zero.
   */
  private val needZeros =
    bins.indices.filter(i => bins(i).binOf(0.0) != bins(i).mostFrequent).toArray

  def add(block: Block): Unit = {
    val start = block.start.toInt
    block.cells match {
      case dense: Cells.Dense if held.isEmpty => push(start, dense)
      case dense: Cells.Dense => pushHeld(start, dense)
      case sparse: Cells.Sparse => push(start, sparse)
    }
    block.labels.copyToArray(labels, start)
    weights.foreach(block.weights.copyToArray(_, start))
    queries.foreach(block.queries.copyToArray(_, start))
    initScores.foreach { scores =>
      loop(block.initScores.length)(i =>
        scores(i % outputs * rows + start + i / outputs) = block.initScores(i))
    }
    rowsAdded += block.rows
  }

  lazy val targets: Targets = Targets(labels, weights, queries.fold(Array.empty[Int])(runLengths))

  def setInitScores(): Unit = initScores.foreach(dataset.setInitScores)

  def finish(): Unit = {
    assert(rowsAdded == rows, s"The worker received $rowsAdded of its $rows rows.")
    dataset.setLabels(labels)
    weights.foreach(dataset.setWeights)
    if (queries.nonEmpty) dataset.setQuerySizes(targets.querySizes)
    dataset.finish()
  }

  private def push(start: Int, cells: Cells.Dense): Unit =
    dataset.pushDense(start, cells.rows, width, valuesByRow(cells))

  private def pushHeld(start: Int, cells: Cells.Dense): Unit = {
    val indices = new Array[Int](cells.rows * cells.width)
    loop(cells.rows)(row => columnOf.copyToArray(indices, row * cells.width))
    dataset.pushSparse(
      start,
      width,
      Array.range(0, indices.length + 1, cells.width),
      indices,
      valuesByRow(cells))
  }

  private def valuesByRow(cells: Cells.Dense): Array[Double] = {
    val values = new Array[Double](cells.rows * cells.width)
    cells.foreach((row, column, bin) =>
      values(row * cells.width + column) = bins(column).valueOf(bin.toInt))
    values
  }

  private def push(start: Int, cells: Cells.Sparse): Unit = {
    val rowStarts = new Array[Int](cells.rows + 1)
    val indices = new Array[Int](cells.indices.length + cells.rows * needZeros.length)
    val values = new Array[Double](indices.length)
    var count = 0
    def emit(column: Int, value: Double): Unit = {
      indices(count) = columnOf(column)
      values(count) = value
      count += 1
    }
    loop(cells.rows) { row =>
      var zero = 0
      def emitZerosBefore(column: Int): Unit =
        while (zero < needZeros.length && needZeros(zero) <= column) {
          if (needZeros(zero) < column) emit(needZeros(zero), 0.0)
          zero += 1
        }
      loop(cells.rowStarts(row), cells.rowStarts(row + 1)) { at =>
        val column = cells.indices(at)
        emitZerosBefore(column)
        emit(column, bins(column).valueOf(cells.values(at).toInt))
      }
      emitZerosBefore(cells.width)
      rowStarts(row + 1) = count
    }
    dataset.pushSparse(start, width, rowStarts, indices, values)
  }

  private def runLengths(ids: Array[Long]): Array[Int] = {
    val sizes = new ArrayBuilder.ofInt
    var first = 0
    loop(1, rows + 1) { row =>
      if (row == rows || ids(row) != ids(first)) {
        sizes += row - first
        first = row
      }
    }
    sizes.result()
  }
}
