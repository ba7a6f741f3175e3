package lightgbm_spark.training.worker

import scala.collection.mutable.ArrayBuilder
import scala.reflect.ClassTag

import lightgbm_spark.backend.Trainer
import lightgbm_spark.cluster.Location
import lightgbm_spark.data.block.Block
import lightgbm_spark.loader.binding.NativeDataset
import lightgbm_spark.metrics.Targets
import lightgbm_spark.model.Limits
import lightgbm_spark.util.{loop, refuse, when}

/** Fills a Dataset from blocks, which may come in any order. */
private[training] final class DatasetFiller(
    val dataset: NativeDataset,
    trainer: Trainer,
    hasInitScores: Boolean,
    isTraining: Boolean) {
  import trainer.input.plan.columns
  import trainer.input.shape.outputs

  private val rows = dataset.rows

  if (hasInitScores && rows.toLong * outputs > Limits.MaxRows)
    refuse(
      s"$rows rows of $outputs initial scores are more than the ${Limits.MaxRows} that a " +
        "worker holds.")
  private val labels = allocated[Float](rows)
  private val weights =
    when(columns.weight.nonEmpty || isTraining && trainer.input.plan.classWeights.nonEmpty)(
      allocated[Float](rows))
  private val positions = columns.position.filter(_ => isTraining).map(_ => allocated[Int](rows))
  private val initScores =
    when(hasInitScores)(allocated[Double](rows * outputs))
  private val queries = columns.query.map(_ => allocated[Long](rows))
  private var rowsAdded = 0L

  /** Any thread may call this. The worker's own thread must then call the result. */
  def stage(block: Block, areBinned: Boolean): () => Unit = {
    val (start, count) = (block.start.toInt, block.rows)
    block.labels.copyToArray(labels, start)
    weights.foreach(block.weights.copyToArray(_, start))
    positions.foreach(block.positions.copyToArray(_, start))
    queries.foreach(block.queries.copyToArray(_, start))
    initScores.foreach { scores =>
      loop(block.initScores.length)(i =>
        scores(i % outputs * rows + start + i / outputs) = block.initScores(i))
    }
    val push = trainer.stage(block.cells, areBinned)
    () => {
      push(dataset, start)
      rowsAdded += count
    }
  }

  lazy val targets: Targets = Targets(labels, weights, queries.fold(Array.empty[Int])(runLengths))

  /** Multiplies each row's weight by that of its class. */
  def weigh(ofClasses: Array[Double]): Unit = for (all <- weights) loop(rows) { row =>
    val own = if (columns.weight.isEmpty) 1f else all(row)
    all(row) = (own * ofClasses(labels(row).toInt)).toFloat
  }

  def setInitScores(): Unit = initScores.foreach(dataset.setInitScores)

  /** Sets one initial score for all rows. It affects only later additions to the booster. */
  def setInitScores(score: Double): Unit = dataset.setInitScores(Array.fill(rows * outputs)(score))

  def initScore(k: Int, row: Int): Double =
    if (initScores.isEmpty) 0 else initScores.get(k * rows + row)

  def finish(): Unit = {
    assert(rowsAdded == rows, s"The worker received $rowsAdded of its $rows rows.")
    dataset.setLabels(labels)
    weights.foreach(dataset.setWeights)
    if (queries.nonEmpty) dataset.setQuerySizes(targets.querySizes)
    positions.foreach(dataset.setPositions)
    dataset.finish()
  }

  /** These arrays cannot spill. Spark would end the executor if it saw that one had no room. */
  private def allocated[A: ClassTag](length: Int): Array[A] =
    try new Array[A](length)
    catch {
      case _: OutOfMemoryError =>
        val setting =
          s"spark.${if (Location.here.executor == "driver") "driver" else "executor"}.memory"
        refuse(
          s"The heap on ${Location.here} has no room for the labels and weights of a worker's $rows rows. " +
            s"Raise $setting or numTasks, or lower spark.memory.fraction, which Spark's cache takes.")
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
