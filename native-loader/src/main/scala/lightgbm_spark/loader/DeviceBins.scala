package lightgbm_spark.loader

/**
 * Takes bins straight to a GPU, for the CUDA boosters of our library that this thread creates until
 * it is closed. Join the team first. See native/boosting/bin_store.h.
 *
 * @param features a Dataset with the bins of all that are pushed to
 */
private[lightgbm_spark] final class DeviceBins(features: NativeDataset, gpu: Int)
    extends AutoCloseable {
  import features.library.api

  check(api.LGBM_SparkOpenBins(features.handle, gpu))

  /** @param starts of each held column in `bytes`, and their end. A bin has one byte or two. */
  def pushDense(
      dataset: NativeDataset,
      firstRow: Int,
      rows: Int,
      bytes: Array[Byte],
      starts: Array[Int]): Unit =
    check(api.LGBM_SparkPushDenseBins(dataset.handle, firstRow, rows, bytes, starts))

  def pushSparse(
      dataset: NativeDataset,
      firstRow: Int,
      rowStarts: Array[Int],
      columns: Array[Int],
      bins: Array[Int]): Unit =
    check(
      api.LGBM_SparkPushSparseBins(
        dataset.handle,
        firstRow,
        rowStarts.length - 1,
        rowStarts,
        columns,
        bins))

  override def close(): Unit = check(api.LGBM_SparkOpenBins(null, 0))

  private def check(error: String): Unit = if (error != null) throw new NativeError(error)
}
