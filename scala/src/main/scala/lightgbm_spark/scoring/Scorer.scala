package lightgbm_spark.scoring

import lightgbm_spark.DeviceUnavailableException
import lightgbm_spark.loader.StaleFile
import lightgbm_spark.loader.binding.{CudaPredictor, NativeError}
import lightgbm_spark.model.Forest
import lightgbm_spark.shim.batch.{BatchEvaluator, BatchUdf}
import org.apache.spark.ml.linalg.Vector

/** What the tasks of one `transform` need: some iterations of a model, its inputs and its device. */
private[lightgbm_spark] final class Scorer(
    broadcast: BroadcastForest,
    start: Int,
    count: Int,
    val reader: RowReader,
    val device: InferenceDevice)
    extends Serializable {
  @transient lazy val forest: Forest = broadcast.forest.slice(start, count)

  def udfOf(output: Output): BatchUdf = Scorer.Udf(this, output, output.size(forest))

  private[scoring] def isOnGpu(withShap: Boolean): Boolean = GpuModels.has(keyOf(withShap))

  /** Computes outputs on the task's GPU, or fails with a [[DeviceUnavailableException]]. */
  private[scoring] def onGpu(
      outputs: Seq[Output],
      columns: Predictions.Columns,
      rows: Int): Seq[Array[Double]] = {
    val withShap = outputs.contains(Output.Shap)
    def open() = {
      val found = device.select()
      val shap = if (withShap) Some(GpuLayout.shapArrays(forest)) else None
      new CudaPredictor(
        found.library,
        found.hardware.deviceId,
        GpuLayout.forestArrays(forest),
        shap)
    }
    try
      GpuModels.using(keyOf(withShap), () => open()) { gpu =>
        val predictions = new Predictions.OnGpu(forest, gpu, columns, rows)
        outputs.map(_.of(predictions))
      }
    catch {
      case error: DeviceUnavailableException => throw error
      case error @ (_: NativeError | _: StaleFile | _: IllegalArgumentException) =>
        device.fail(error.getMessage)
    }
  }

  private def keyOf(withShap: Boolean) =
    (broadcast.id, start, count, withShap, device.libraryPath, device.gpuAddress)
}

private object Scorer {
  private final case class Udf(source: Scorer, output: Output, size: Option[Int]) extends BatchUdf {
    import source.{device, forest}

    override def needsBatches: Boolean = device.requiresGpu

    override def open(all: Seq[BatchUdf]): BatchEvaluator =
      new BatchScorer(source, all.toList.map(_.asInstanceOf[Udf].output))

    override def ofRow(numbers: Vector, texts: Array[String]): Array[Double] = {
      val row = source.reader(forest, numbers, texts)
      if (device.requiresGpu) source.onGpu(List(output), forest.columnsOf(row), 1).head
      else output.of(new Predictions.OfRow(forest, row))
    }

    override def toString: String = s"lightgbm_${output.name}"
  }
}
