package lightgbm_spark.scoring

import lightgbm_spark.DeviceUnavailableException
import lightgbm_spark.shim.batch.BatchEvaluator
import lightgbm_spark.util.log

/** Computes the outputs of one task's batches, and decides for each batch on which device. */
private[scoring] final class BatchScorer(scorer: Scorer, outputs: List[Output])
    extends BatchEvaluator {
  import BatchScorer._
  import scorer.{device, forest, reader}

  // A feature that the trees do not use is still converted, since that may refuse its value.
  private val features = (forest.splits.features ++ reader.convertedFeatures).distinct

  override val capacity: Int = {
    val widest = (features.length :: outputs.flatMap(_.size(forest))).max
    val ofLinearTrees = if (forest.isLinear) forest.treeCount else 1
    MaxCells / (widest max ofLinearTrees) min MaxRows max 1
  }

  override val positions: Array[Int] = reader.positionsOf(features)
  override val numbers: Array[Array[Double]] = Array.ofDim(features.length, capacity)
  override val texts: Array[Array[String]] = Array.ofDim(reader.textInputs.size, capacity)

  private val convert = reader.converterOf(forest, features, numbers, texts)
  private val cpu = new Predictions.Cpu(forest, capacity)

  private val withShap = outputs.contains(Output.Shap)
  private val workOfRow = forest.trees.map(own => if (withShap) own.leafValues.length else 1).sum
  private var work = 0L
  private var allowsGpu = device.allowsGpu && !outputs.contains(Output.Interactions)
  private var wasOnGpu = false

  override def usedGpu: Boolean = wasOnGpu

  override def requireWidth(width: Int): Unit = reader.requireWidth(forest, width)

  override def evaluate(rows: Int): Seq[Array[Double]] = {
    convert(rows)
    val ofGpu = if (prefersGpu(rows.toLong * workOfRow)) tryGpu(rows) else None
    wasOnGpu = ofGpu.nonEmpty
    ofGpu.getOrElse {
      val predictions = cpu.of(numbers, rows)
      outputs.map(_.of(predictions))
    }
  }

  private def prefersGpu(workOfBatch: Long): Boolean = {
    work += workOfBatch
    device.requiresGpu ||
    allowsGpu && workOfBatch >= WorthACall && (work >= WorthOpening || scorer.isOnGpu(withShap))
  }

  private def tryGpu(rows: Int): Option[Seq[Array[Double]]] =
    try Some(scorer.onGpu(outputs, numbers, rows))
    catch {
      case error: DeviceUnavailableException if !device.requiresGpu =>
        log.info(s"""inferenceDevice="auto" scores on the CPU. ${error.getMessage}""")
        allowsGpu = false
        None
    }
}

private object BatchScorer {
  private val MaxRows = 4096
  private val MaxCells = 1 << 20

  /* A unit of work is about 10 ns of a core: one row's way through a tree, or its SHAP for one
   * leaf. */
  private val WorthACall = 1L << 16
  private val WorthOpening = 1L << 26
}
