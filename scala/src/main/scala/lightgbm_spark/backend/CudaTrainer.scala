package lightgbm_spark.backend

import lightgbm_spark.checkpoint.Checkpoint
import lightgbm_spark.data.block.{Cells, SampledRows}
import lightgbm_spark.loader.binding.{CudaWorker, NativeBooster, NativeDataset, NativeError}
import lightgbm_spark.metrics.Targets
import lightgbm_spark.util.{closing, loop}

/** Drives our CUDA learner. The bins go to the GPU as they are, and the host keeps no copy. */
private[backend] final class CudaTrainer(on: TrainerInput) extends Trainer(CudaBackend, on, Nil) {
  import input.attempt

  private val reference = attempt.bins.referenceWithoutCells
  private val worker = input.owned.add(new CudaWorker(collectives, heldColumns))

  override def trainingDataset(rows: Int, sample: Seq[SampledRows]): NativeDataset = {
    val dataset = NativeDataset.fromReference(session.library, reference, rows, session.params)
    try worker.openBins(dataset, session.selection.hardware.deviceId)
    catch { case error: NativeError => closing(dataset)(_ => throw error) }
    dataset
  }

  /** Avoids `training.sibling`, which would allocate host memory for the cells. */
  override def validationDataset(rows: Int, training: NativeDataset): NativeDataset =
    NativeDataset.fromReference(session.library, reference, rows, session.params)

  override def push(dataset: NativeDataset, start: Int, cells: Cells): Unit = cells match {
    case dense: Cells.Dense =>
      worker.pushDense(dataset, start, dense.rows, dense.values.bytes, dense.values.starts)
    case sparse: Cells.Sparse =>
      val bins = new Array[Int](sparse.indices.length)
      loop(bins.length)(at => bins(at) = sparse.values(0, at).toInt)
      worker.pushSparse(dataset, start, sparse.rowStarts, sparse.indices, bins)
  }

  override def createBooster(training: NativeDataset, targets: Targets): NativeBooster = {
    val earlier = attempt.checkpoint.map(_.trees).collect { case own: Checkpoint.Journal => own }
    worker.startJournal(earlier.fold(Array.emptyDoubleArray)(_.numbers))
    new NativeBooster(training, session.params, Some(worker))
  }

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
