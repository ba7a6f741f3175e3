package lightgbm_spark.loader.binding

import java.util.Base64

import scala.concurrent.duration.{FiniteDuration, SECONDS}

/**
 * Owns a worker handle of our CUDA library (native/c_api/worker.cpp). The handle holds what
 * LightGBM's parameters cannot express: the collectives, the bins on the GPU, and the journal,
 * which records the learner's results so that a resumed fit can replay them.
 *
 * @param heldColumns has a 1 for each column that this worker holds, or is empty if it holds all
 */
private[lightgbm_spark] final class CudaWorker(collectives: Collectives, heldColumns: Array[Byte])
    extends AutoCloseable {
  import collectives.{allToAll, allgather, communicator, hasFailed, library, reduceScatter}
  import library.{api, check}

  // format: off
  private[binding] val handle = library.create(api.LGBM_SparkWorkerCreate(
    communicator.size, communicator.rank, reduceScatter, allgather, allToAll, hasFailed,
    heldColumns, heldColumns.length, _))
  // format: on

  /** All workers call this together, before they open their bins. */
  def connectNccl(
      path: String,
      id: String,
      gpu: Int,
      limit: FiniteDuration,
      sharesProcesses: Boolean): Unit = collectives.checked {
    val (bytes, shares) = (Base64.getDecoder.decode(id), if (sharesProcesses) 1 else 0)
    val (seconds, watch) = (limit.toUnit(SECONDS), collectives.watchNccl)
    check(api.LGBM_SparkWorkerConnectNccl(handle, path, bytes, gpu, seconds, shares, watch))
  }

  def disconnectNccl(): Unit = check(api.LGBM_SparkWorkerDisconnectNccl(handle))

  def ncclTraffic: Traffic = {
    val numbers = new Array[Long](2)
    check(api.LGBM_SparkWorkerGetNcclTraffic(handle, numbers))
    Traffic(numbers(0), numbers(1))
  }

  /** Opens the GPU for the bins of Datasets that have the same features as this one. */
  def openBins(features: NativeDataset, gpu: Int): Unit =
    check(api.LGBM_SparkWorkerOpenBins(handle, features.handle, gpu))

  /**
   * Pushes bins of 1 or 2 bytes, or with `offsets` raw values for the GPU to bin. `starts` has each
   * column's position in `bytes`, then the end.
   */
  def pushDense(
      to: NativeDataset,
      at: Int,
      rows: Int,
      bytes: PinnedPool#Loan,
      starts: Array[Int],
      offsets: Option[Array[Int]]): Unit =
    check(
      api.LGBM_SparkWorkerPushDenseBins(
        handle,
        to.handle,
        at,
        rows,
        bytes.memory,
        starts,
        offsets.orNull))

  def pushSparse(
      to: NativeDataset,
      at: Int,
      starts: Array[Int],
      columns: Array[Int],
      bins: Array[Int]): Unit = {
    val rows = starts.length - 1
    check(api.LGBM_SparkWorkerPushSparseBins(handle, to.handle, at, rows, starts, columns, bins))
  }

  def binBytes: Long = library.readLong(api.LGBM_SparkWorkerGetBinBytes(handle, _))

  /** Makes the next booster record its trees, after it has replayed those of `earlier`. */
  def startJournal(earlier: Array[Double]): Unit =
    check(api.LGBM_SparkWorkerStartJournal(handle, earlier, earlier.length.toLong))

  def journal: Array[Double] = {
    val count = library.readLong(api.LGBM_SparkWorkerGetJournal(handle, 0, _, null))
    val numbers = new Array[Double](Math.toIntExact(count))
    library.readLong(api.LGBM_SparkWorkerGetJournal(handle, count, _, numbers))
    numbers
  }

  override def close(): Unit = check(api.LGBM_SparkWorkerFree(handle))
}
