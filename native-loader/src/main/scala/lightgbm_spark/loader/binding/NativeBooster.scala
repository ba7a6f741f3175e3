package lightgbm_spark.loader.binding

import com.sun.jna.Pointer
import com.sun.jna.ptr.{IntByReference, LongByReference}
import lightgbm_spark.util.closing

/**
 * A LightGBM Booster in training. Close it before its Datasets. Set `compilesKernels` if LightGBM
 * will run an OpenCL compiler, which replaces the JVM's signal handlers.
 */
private[lightgbm_spark] final class NativeBooster(
    training: NativeDataset,
    params: String,
    worker: Option[CudaWorker] = None,
    compilesKernels: Boolean = false)
    extends AutoCloseable {
  private val library = training.library
  import library.{api, check}

  private val handle = mayCompile(library.create { out =>
    if (worker.isEmpty) api.LGBM_BoosterCreate(training.handle, params, out)
    else api.LGBM_SparkBoosterCreate(worker.get.handle, training.handle, params, out)
  })

  private var validationSets = 0

  /** Adds a validation set, and returns its index for `metrics` and `outputs`. */
  def addValidation(dataset: NativeDataset): Int = {
    check(api.LGBM_BoosterAddValidData(handle, dataset.handle))
    validationSets += 1
    validationSets
  }

  /**
   * Puts a model's trees before the new ones. The Dataset's initial scores must be that model's
   * scores. `text` must not have `tree_sizes`: with them LightGBM parses the trees in an OpenMP
   * loop, where an error aborts the process.
   */
  def continueFrom(text: String): Unit = {
    val earlier = library.create(api.LGBM_BoosterLoadModelFromString(text, new IntByReference, _))
    try check(api.LGBM_BoosterMerge(handle, earlier))
    finally check(api.LGBM_BoosterFree(earlier))
  }

  def reset(params: String): Unit = mayCompile(
    check(api.LGBM_BoosterResetParameter(handle, params)))

  /** Boosts one round. Returns false if no leaf could be split, so that no iteration was added. */
  def boost(): Boolean = readInt(api.LGBM_BoosterUpdateOneIter(handle, _)) == 0

  /** Boosts one round under `objective=custom`. Each array has a value for every class and row. */
  def boost(gradients: Array[Float], hessians: Array[Float]): Boolean =
    readInt(api.LGBM_BoosterUpdateOneIterCustom(handle, gradients, hessians, _)) == 0

  def boost(gradients: OffHeap, hessians: OffHeap): Boolean =
    readInt(api.LGBM_BoosterUpdateOneIterCustom(handle, gradients.memory, hessians.memory, _)) == 0

  /** Writes the current predictions for the training rows as doubles, class after class. */
  def readTrainingOutputs(into: OffHeap): Unit =
    library.readLong(api.LGBM_BoosterGetPredict(handle, 0, _, into.memory))

  def iterations: Int = readInt(api.LGBM_BoosterGetCurrentIteration(handle, _))

  lazy val metricNames: Seq[String] = closing(new NativeArena) { arena =>
    val count = readInt(api.LGBM_BoosterGetEvalCounts(handle, _))
    val capacity = 256L
    val names = Array.fill(count)(arena.allocate(capacity))
    val (outCount, needed) = (new IntByReference, new LongByReference)
    check(api.LGBM_BoosterGetEvalNames(handle, count, outCount, capacity, needed, names))
    names.map(_.getString(0)).toList
  }

  /** Evaluates the training rows (`dataIndex` 0), or a set that `addValidation` numbered. */
  def metrics(dataIndex: Int): Array[Double] = {
    val values = new Array[Double](metricNames.size)
    check(api.LGBM_BoosterGetEval(handle, dataIndex, new IntByReference, values))
    values
  }

  /** Returns the booster's current predictions for a Dataset, by class and then by row. */
  def outputs(dataIndex: Int, rows: Int): Array[Array[Double]] = withOutputs(dataIndex) {
    (outputs, count) =>
      Array.tabulate((count / rows).toInt)(k => outputs.getDoubleArray(8L * k * rows, rows))
  }

  /** Returns the booster's current predictions for these training rows, by row and then class. */
  def trainingOutputs(rows: Array[Int], classes: Int): Array[Array[Double]] = {
    require(rows.forall(row => row >= 0 && row < training.rows))
    if (worker.isEmpty) withOutputs(0) { (outputs, _) =>
      rows.map(row =>
        Array.tabulate(classes)(k => outputs.getDouble((k.toLong * training.rows + row) * 8)))
    }
    else {
      val outputs = new Array[Double](rows.length * classes)
      check(api.LGBM_SparkBoosterGetPredictOfRows(handle, rows, rows.length, outputs))
      Array.tabulate(rows.length, classes)((at, k) => outputs(k * rows.length + at))
    }
  }

  /** Returns the model's text for the first `iterations` iterations; 0 takes all. */
  def modelText(iterations: Int): String =
    library.readString(api.LGBM_BoosterSaveModelToString(handle, 0, iterations, 0, _, _, _))

  /** Returns the size of the text of a model that has only this iteration. */
  def textBytes(iteration: Int): Long =
    library.readLong(api.LGBM_BoosterSaveModelToString(handle, iteration, 1, 0, 0, _, Pointer.NULL))

  override def close(): Unit = check(api.LGBM_BoosterFree(handle))

  private def mayCompile[A](call: => A): A =
    if (compilesKernels) SignalHandlers.restoredAfter(call) else call

  private def withOutputs[A](dataIndex: Int)(read: (Pointer, Long) => A): A =
    closing(new NativeArena) { arena =>
      val count = library.readLong(api.LGBM_BoosterGetNumPredict(handle, dataIndex, _))
      val outputs = arena.allocate(count * 8)
      read(outputs, library.readLong(api.LGBM_BoosterGetPredict(handle, dataIndex, _, outputs)))
    }

  private def readInt(call: IntByReference => Int): Int = {
    val out = new IntByReference
    check(call(out))
    out.getValue
  }
}
