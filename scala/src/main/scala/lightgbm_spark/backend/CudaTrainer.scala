package lightgbm_spark.backend

import lightgbm_spark.checkpoint.Checkpoint
import lightgbm_spark.data.block.{Cells, SampledRows}
import lightgbm_spark.loader.binding._
import lightgbm_spark.metrics.Targets
import lightgbm_spark.util.{closing, toInts, when}

/** Drives our CUDA learner. The rows go to the GPU, and LightGBM keeps no copy on the host. */
private[backend] final class CudaTrainer(on: TrainerInput) extends Trainer(CudaBackend, on, Nil) {
  import input.attempt

  private val reference = attempt.bins.referenceWithoutCells
  private val worker = input.owned.add(new CudaWorker(collectives, heldColumns))
  private val gpu = session.selection.hardware.deviceId
  private val pinned = input.owned.add(new PinnedPool(session.library, gpu))

  override val transport: Option[Transport] = when(input.communicator.size > 1)(
    new TransportChooser(input, session.library, worker, gpu).choose())
  override def traffic: Traffic = super.traffic + worker.ncclTraffic

  override def trainingDataset(rows: Int, sample: Seq[SampledRows]): NativeDataset = {
    val dataset = NativeDataset.fromReference(session.library, reference, rows, session.params)
    try worker.openBins(dataset, gpu)
    catch { case error: NativeError => closing(dataset)(_ => throw error) }
    dataset
  }

  /** Avoids `training.sibling`, which would allocate host memory for the cells. */
  override def validationDataset(rows: Int, training: NativeDataset): NativeDataset =
    NativeDataset.fromReference(session.library, reference, rows, session.params)

  /** The GPU bins dense values itself. Their one copy on the host is this one, to pinned memory. */
  override def stage(cells: Cells, areBinned: Boolean): Trainer.Push = cells match {
    case dense: Cells.Dense =>
      import dense.values
      val staged = pinned.borrow(values.byteCount.toLong)
      staged.write(values.bytes, values.starts(0), values.byteCount)
      val starts = values.starts.map(_ - values.starts(0))
      val offsets = when(!areBinned)(values.offsets)
      (dataset, start) =>
        closing(staged)(worker.pushDense(dataset, start, dense.rows, _, starts, offsets))
    case sparse: Cells.Sparse =>
      val bins = if (areBinned) toInts(sparse.stored) else attempt.bins.of(sparse)
      worker.pushSparse(_, _, sparse.rowStarts, sparse.indices, bins)
  }

  override def finishPushing(): Unit = pinned.close()

  override def createBooster(training: NativeDataset, targets: Targets): NativeBooster = {
    val earlier = attempt.checkpoint.map(_.trees).collect { case own: Checkpoint.Journal => own }
    worker.startJournal(earlier.fold(Array.emptyDoubleArray)(_.numbers))
    new NativeBooster(training, session.params, Some(worker))
  }

  /** A worker that closed NCCL before the others have finished could cut off its last message. */
  override def finishBoosting(): Unit =
    if (worker.ncclTraffic.exchanges > 0) input.communicator.allGather("")

  override def checkpoint(booster: NativeBooster): Checkpoint.Trees =
    new Checkpoint.Journal(worker.journal)
  override def replaysRounds: Boolean = true
  override def binBytes: Option[Long] = Some(worker.binBytes)

  private def heldColumns: Array[Byte] =
    attempt.partitioning.columns(input.communicator.rank).fold(Array.emptyByteArray) { own =>
      val isHeld = new Array[Byte](input.shape.width)
      own.foreach(isHeld(_) = 1)
      isHeld
    }
}
