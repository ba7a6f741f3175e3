package lightgbm_spark.loader.binding

import com.sun.jna.Pointer
import com.sun.jna.ptr.{IntByReference, LongByReference}
import lightgbm_spark.util.closing

/**
 * A LightGBM Booster in training. Close it before its Datasets.
 *
 * @param compilesKernels whether LightGBM runs an OpenCL compiler, which replaces signal handlers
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

  /** Returns its index for `metrics` and `outputs`. */
  def addValidation(dataset: NativeDataset): Int = {
    check(api.LGBM_BoosterAddValidData(handle, dataset.handle))
    validationSets += 1
    validationSets
  }

  /**
   * Puts a model's trees before those to come. Their scores must be the initial scores.
   *
   * @param text without `tree_sizes`, by which LightGBM would parse in an OpenMP loop, where an
   *   error aborts the process
   */
  def continueFrom(text: String): Unit = {
    val earlier = library.create(api.LGBM_BoosterLoadModelFromString(text, new IntByReference, _))
    try check(api.LGBM_BoosterMerge(handle, earlier))
    finally check(api.LGBM_BoosterFree(earlier))
  }

  def reset(params: String): Unit = mayCompile(
    check(api.LGBM_BoosterResetParameter(handle, params)))

  /** Boosts one round. False if no leaf could be split, and so the model gained no iteration. */
  def boost(): Boolean = readInt(api.LGBM_BoosterUpdateOneIter(handle, _)) == 0

  /** As `boost`, under `objective=custom`. Each array must have a value for every class and row. */
  def boost(gradients: Array[Float], hessians: Array[Float]): Boolean =
    readInt(api.LGBM_BoosterUpdateOneIterCustom(handle, gradients, hessians, _)) == 0

  def iterations: Int = readInt(api.LGBM_BoosterGetCurrentIteration(handle, _))

  lazy val metricNames: Seq[String] = closing(new NativeArena) { arena =>
    val count = readInt(api.LGBM_BoosterGetEvalCounts(handle, _))
    val capacity = 256L
    val names = Array.fill(count)(arena.allocate(capacity))
    val (outCount, needed) = (new IntByReference, new LongByReference)
    check(api.LGBM_BoosterGetEvalNames(handle, count, outCount, capacity, needed, names))
    names.map(_.getString(0)).toList
  }

  /** @param dataIndex 0 for the training rows, and from 1 for each `addValidation` */
  def metrics(dataIndex: Int): Array[Double] = {
    val values = new Array[Double](metricNames.size)
    check(api.LGBM_BoosterGetEval(handle, dataIndex, new IntByReference, values))
    values
  }

  /** The outputs that the booster has been adding up, by class and row. */
  def outputs(dataIndex: Int, rows: Int): Array[Array[Double]] = withOutputs(dataIndex) {
    (outputs, count) =>
      Array.tabulate((count / rows).toInt)(k => outputs.getDoubleArray(8L * k * rows, rows))
  }

  /** For each of these training rows, the outputs that the booster has been adding up. */
  def trainingOutputs(rows: Array[Int]): Array[Array[Double]] = withOutputs(0) { (outputs, count) =>
    val classes = (count / training.rows).toInt
    rows.map { row =>
      require(row >= 0 && row < training.rows)
      Array.tabulate(classes)(k => outputs.getDouble((k.toLong * training.rows + row) * 8))
    }
  }

  /** The model of the first `iterations` iterations; 0 takes all. */
  def modelText(iterations: Int): String =
    library.readString(api.LGBM_BoosterSaveModelToString(handle, 0, iterations, 0, _, _, _))

  /** Of the text of the model that would have this iteration alone. */
  def textBytes(iteration: Int): Long =
    library.readLong(api.LGBM_BoosterSaveModelToString(handle, iteration, 1, 0, 0, _, new Array(1)))

  override def close(): Unit = check(api.LGBM_BoosterFree(handle))

  private def mayCompile[A](call: => A): A =
    if (compilesKernels) SignalHandlers.keptAround(call) else call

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
