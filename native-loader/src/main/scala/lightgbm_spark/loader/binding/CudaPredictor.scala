package lightgbm_spark.loader.binding

import com.sun.jna.Pointer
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
    closing(pinned.borrow(8L * step * (forest.width + count))) { loan =>
      for (first <- 0 until rows by step) {
        val own = step min rows - first
        val (values, results) = (loan.memory, loan.memory.share(8L * own * forest.width))
        val areFloats = if (writeFloats(columns, first, own, values)) 1 else 0
        if (areFloats == 0) write(columns, 0 until forest.width, first, own, values)
        check(api.LGBM_SparkPredictorPredict(handle, what.id, own, values, areFloats, results))
        for (at <- 0 until count) results.read(8L * own * at, all(at), first, own)
      }
    }
    all
  }

  override def close(): Unit = closing(pinned)(_ => check(api.LGBM_SparkPredictorFree(handle)))

  /**
   * Writes rows as floats, and returns whether that changed no value. `into` has room for them as
   * doubles. They pass through its upper half, so few columns at a time that they stay in the
   * cache.
   */
  private def writeFloats(columns: Array[Array[Double]], first: Int, rows: Int, into: Pointer) = {
    val half = forest.width / 2
    val doubles = into.share(8L * rows * (forest.width - half))
    half > 0 && (0 until forest.width)
      .grouped(CudaPredictor.CachedValues / rows max 1 min half)
      .forall { few =>
        write(columns, few, first, rows, doubles)
        api.LGBM_SparkNarrow(doubles, few.size * rows, into.share(4L * rows * few.head)) != 0
      }
  }

  private def write(
      columns: Array[Array[Double]],
      taken: Seq[Int],
      first: Int,
      rows: Int,
      into: Pointer): Unit =
    for (at <- taken) into.write(8L * rows * (at - taken.head), columns(at), first, rows)
}

private[lightgbm_spark] object CudaPredictor {
  private val CachedValues = 1 << 15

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
