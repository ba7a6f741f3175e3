package lightgbm_spark.loader.binding

import lightgbm_spark.util.closing

/** What a [[CudaPredictor]] computes. The order is that in native/predictor/predictor.h. */
private[lightgbm_spark] object Prediction extends Enumeration {
  val Scores, Leaves, Shap = Value
}

/** Owns a copy of a model on a GPU, which any number of threads may use at once. */
private[lightgbm_spark] final class CudaPredictor(
    library: LightGBM,
    gpu: Int,
    forest: CudaPredictor.ForestArrays,
    shap: Option[CudaPredictor.ShapArrays])
    extends AutoCloseable {
  import library.{api, check}

  // format: off
  private val handle = library.create(api.LGBM_SparkPredictorCreate(
    gpu, forest.width, forest.columns.length, forest.roots.length - 1, forest.outputs,
    forest.columns, forest.readings, forest.thresholdStarts, forest.thresholds, forest.setStarts,
    forest.setWords, forest.roots, forest.nodes, forest.values, shap.map(_.earlier).orNull,
    shap.map(_.covers).orNull, shap.map(_.pointStarts).orNull, shap.map(_.points).orNull,
    shap.map(_.weights).orNull, _))
  // format: on
  private val pinned = new PinnedPool(library, gpu)
  private val maxRows =
    Array.tabulate(Prediction.maxId)(api.LGBM_SparkPredictorMaxRows(handle, _))

  /** Returns the rows' values for each output, each tree, or each column and output. */
  def predict(
      what: Prediction.Value,
      columns: Array[Array[Double]],
      rows: Int): Array[Array[Double]] = {
    val count = what match {
      case Prediction.Scores => forest.outputs
      case Prediction.Leaves => forest.roots.length - 1
      case _ => forest.width * forest.outputs
    }
    val steps = (rows - 1) / maxRows(what.id) + 1
    val step = (rows - 1) / steps + 1 max 1
    val all = Array.ofDim[Double](count, rows)
    val (valueBytes, resultBytes) = (8L * step * forest.width, 8L * step * count)
    closing(pinned.borrow(resultBytes + valueBytes + valueBytes / 2)) { loan =>
      val (results, values) = (loan.memory, loan.memory.share(resultBytes))
      val floats = values.share(valueBytes)
      for (first <- 0 until rows by step) {
        val own = step min rows - first
        for (at <- 0 until forest.width) values.write(8L * own * at, columns(at), first, own)
        check(api.LGBM_SparkPredictorPredict(handle, what.id, own, values, floats, results))
        for (at <- 0 until count) results.read(8L * own * at, all(at), first, own)
      }
    }
    all
  }

  override def close(): Unit = closing(pinned)(_ => check(api.LGBM_SparkPredictorFree(handle)))
}

private[lightgbm_spark] object CudaPredictor {

  /** The arrays of `ForestView` in native/kernels/predict_ops.h. A batch has `width` columns. */
  final case class ForestArrays(
      width: Int,
      outputs: Int,
      columns: Array[Int],
      readings: Array[Int],
      thresholdStarts: Array[Int],
      thresholds: Array[Double],
      setStarts: Array[Int],
      setWords: Array[Int],
      roots: Array[Int],
      nodes: Array[Long],
      values: Array[Double])

  /** The arrays of `ShapArrays` in native/predictor/tours.h. */
  final case class ShapArrays(
      earlier: Array[Int],
      covers: Array[Double],
      pointStarts: Array[Int],
      points: Array[Double],
      weights: Array[Double])
}
