package lightgbm_spark.loader.binding

import com.sun.jna.{Callback, Library, Pointer}
import com.sun.jna.ptr.{ByteByReference, IntByReference, LongByReference, PointerByReference}

/**
 * The part of LightGBM's `c_api.h` that we call, all of which exists from LightGBM 4.0 on; and what
 * only our library has, from native/c_api/.
 */
// format: off
private[loader] trait CApi extends Library {
  def LGBM_GetLastError(): String
  def LGBM_RegisterLogCallback(callback: LogCallback): Int
  def LGBM_GetSampleCount(rows: Int, params: String, out: IntByReference): Int
  def LGBM_DumpParamAliases(capacity: Long, length: LongByReference, out: Pointer): Int

  def LGBM_ByteBufferGetAt(buffer: Pointer, index: Int, out: ByteByReference): Int
  def LGBM_ByteBufferFree(buffer: Pointer): Int

  def LGBM_DatasetCreateFromSampledColumn(
      values: Array[Pointer], rows: Array[Pointer], columns: Int, counts: Array[Int],
      sampleRows: Int, localRows: Int, allRows: Long, params: String, out: PointerByReference): Int
  def LGBM_DatasetCreateFromSerializedReference(
      reference: Array[Byte], size: Int, rows: Long, initScoreClasses: Int, params: String,
      out: PointerByReference): Int
  def LGBM_DatasetCreateByReference(reference: Pointer, rows: Long, out: PointerByReference): Int
  def LGBM_DatasetSerializeReferenceToBinary(
      dataset: Pointer, out: PointerByReference, size: IntByReference): Int
  def LGBM_DatasetSetWaitForManualFinish(dataset: Pointer, manual: Int): Int
  def LGBM_DatasetPushRows(
      dataset: Pointer, values: Array[Double], valueType: Int, rows: Int, columns: Int,
      firstRow: Int): Int
  def LGBM_DatasetPushRows(
      dataset: Pointer, values: Pointer, valueType: Int, rows: Int, columns: Int,
      firstRow: Int): Int
  def LGBM_DatasetPushRowsByCSR(
      dataset: Pointer, rowStarts: Array[Int], rowStartType: Int, indices: Array[Int],
      values: Array[Double], valueType: Int, rowStartCount: Long, valueCount: Long, columns: Long,
      firstRow: Long): Int
  def LGBM_DatasetSetField(
      dataset: Pointer, name: String, values: AnyRef, count: Int, valueType: Int): Int
  def LGBM_DatasetGetField(
      dataset: Pointer, name: String, count: IntByReference, values: PointerByReference,
      valueType: IntByReference): Int
  def LGBM_DatasetSetFeatureNames(dataset: Pointer, names: Array[String], count: Int): Int
  def LGBM_DatasetMarkFinished(dataset: Pointer): Int
  def LGBM_DatasetFree(dataset: Pointer): Int

  def LGBM_BoosterCreate(dataset: Pointer, params: String, out: PointerByReference): Int
  def LGBM_BoosterLoadModelFromString(
      text: String, iterations: IntByReference, out: PointerByReference): Int
  def LGBM_BoosterMerge(booster: Pointer, earlier: Pointer): Int
  def LGBM_BoosterAddValidData(booster: Pointer, dataset: Pointer): Int
  def LGBM_BoosterResetParameter(booster: Pointer, params: String): Int
  def LGBM_BoosterUpdateOneIter(booster: Pointer, finished: IntByReference): Int
  def LGBM_BoosterUpdateOneIterCustom(
      booster: Pointer, gradients: Array[Float], hessians: Array[Float],
      finished: IntByReference): Int
  def LGBM_BoosterUpdateOneIterCustom(
      booster: Pointer, gradients: Pointer, hessians: Pointer, finished: IntByReference): Int
  def LGBM_BoosterGetCurrentIteration(booster: Pointer, out: IntByReference): Int
  def LGBM_BoosterGetEvalCounts(booster: Pointer, out: IntByReference): Int
  def LGBM_BoosterGetEvalNames(
      booster: Pointer, count: Int, outCount: IntByReference, capacity: Long,
      needed: LongByReference, out: Array[Pointer]): Int
  def LGBM_BoosterGetEval(
      booster: Pointer, dataIndex: Int, count: IntByReference, out: Array[Double]): Int
  def LGBM_BoosterGetNumPredict(booster: Pointer, dataIndex: Int, out: LongByReference): Int
  def LGBM_BoosterGetPredict(
      booster: Pointer, dataIndex: Int, count: LongByReference, out: Pointer): Int
  def LGBM_BoosterSaveModelToString(
      booster: Pointer, firstIteration: Int, iterations: Int, importanceType: Int, capacity: Long,
      length: LongByReference, out: Pointer): Int
  def LGBM_BoosterFree(booster: Pointer): Int

  def LGBM_NetworkInitWithFunctions(
      size: Int, rank: Int, reduceScatter: ReduceScatterCallback, allgather: AllgatherCallback): Int
  def LGBM_NetworkFree(): Int

  def LGBM_SparkDeviceName(gpu: Int, capacity: Int, out: Array[Byte]): Int
  def LGBM_SparkDeviceUuid(gpu: Int, capacity: Int, out: Array[Byte]): Int
  def LGBM_SparkDeviceBytes(gpu: Int, out: LongByReference): Int
  def LGBM_SparkDeviceCount(): Int
  def LGBM_SparkWorkerCreate(
      size: Int, rank: Int, reduceScatter: ReduceScatterCallback, allgather: AllgatherCallback,
      allToAll: AllToAllCallback, hasFailed: Pointer, held: Array[Byte], columns: Int,
      out: PointerByReference): Int
  def LGBM_SparkNcclVersion(path: String, out: LongByReference): Int
  def LGBM_SparkNcclCreateId(path: String, out: Array[Byte]): Int
  def LGBM_SparkWorkerConnectNccl(
      worker: Pointer, path: String, id: Array[Byte], gpu: Int, seconds: Double,
      sharesProcesses: Int, watch: WatchCallback): Int
  def LGBM_SparkWorkerDisconnectNccl(worker: Pointer): Int
  def LGBM_SparkWorkerGetNcclTraffic(worker: Pointer, out: Array[Long]): Int
  def LGBM_SparkWorkerStartJournal(worker: Pointer, earlier: Array[Double], count: Long): Int
  def LGBM_SparkWorkerGetJournal(
      worker: Pointer, capacity: Long, count: LongByReference, out: Array[Double]): Int
  def LGBM_SparkWorkerOpenBins(worker: Pointer, dataset: Pointer, gpu: Int): Int
  def LGBM_SparkWorkerPushDenseBins(
      worker: Pointer, dataset: Pointer, firstRow: Int, rows: Int, bytes: Pointer,
      starts: Array[Int], offsets: Array[Int]): Int
  def LGBM_SparkWorkerPushSparseBins(
      worker: Pointer, dataset: Pointer, firstRow: Int, rows: Int, rowStarts: Array[Int],
      columns: Array[Int], bins: Array[Int]): Int
  def LGBM_SparkWorkerGetBinBytes(worker: Pointer, out: LongByReference): Int
  def LGBM_SparkWorkerFree(worker: Pointer): Int
  def LGBM_SparkBoosterCreate(
      worker: Pointer, dataset: Pointer, params: String, out: PointerByReference): Int

  def LGBM_SparkBoosterGetPredictOfRows(
      booster: Pointer, rows: Array[Int], count: Int, out: Array[Double]): Int
  def LGBM_SparkPinnedAllocate(gpu: Int, bytes: Long, out: PointerByReference): Int
  def LGBM_SparkPinnedFree(memory: Pointer): Int
  def LGBM_SparkPredictorCreate(
      gpu: Int, width: Int, views: Int, trees: Int, outputs: Int, columns: Array[Int],
      readings: Array[Int], thresholdStarts: Array[Int], thresholds: Array[Double],
      setStarts: Array[Int], setWords: Array[Int], roots: Array[Int], nodes: Array[Long],
      values: Array[Double], earlier: Array[Int], covers: Array[Double], pointStarts: Array[Int],
      points: Array[Double], weights: Array[Double], out: PointerByReference): Int
  def LGBM_SparkPredictorMaxRows(predictor: Pointer, what: Int): Int
  def LGBM_SparkNarrow(values: Pointer, count: Int, floats: Pointer): Int
  def LGBM_SparkPredictorPredict(
      predictor: Pointer, what: Int, rows: Int, values: Pointer, areFloats: Int,
      results: Pointer): Int
  def LGBM_SparkPredictorFree(predictor: Pointer): Int
}

private[loader] trait AllgatherCallback extends Callback {
  def invoke(
      in: Pointer, inSize: Int, starts: Pointer, sizes: Pointer, blocks: Int, out: Pointer,
      outSize: Int): Unit
}

private[loader] trait AllToAllCallback extends Callback {
  def invoke(in: Pointer, bounds: Pointer, out: Pointer, room: Int): Unit
}

private[loader] trait ReduceScatterCallback extends Callback {
  def invoke(
      in: Pointer, inSize: Int, typeSize: Int, starts: Pointer, sizes: Pointer, blocks: Int,
      out: Pointer, outSize: Int, reducer: Pointer): Unit
}
// format: on

private[loader] trait WatchCallback extends Callback {
  def invoke(seconds: Double, error: String): Unit
}

private[loader] trait LogCallback extends Callback {
  def invoke(text: String): Unit
}

private[loader] object CApi {
  val Float32 = 0
  val Float64 = 1
  val Int32 = 2
}
