package lightgbm_spark

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.types.StructType
import org.slf4j.Logger

/**
 * Callbacks of a fit. The batch callbacks run on the driver. The others run on every worker, on a
 * copy of this object: `partitionId` is the worker's rank, and `curIters` counts a batch's rounds
 * from 0. After a worker fails, the callbacks run again for the rounds since the last checkpoint.
 */
trait LightGBMDelegate extends Serializable {

  /** Runs before each batch. `dataset` is the whole input, not only the rows of this batch. */
  def beforeTrainBatch(
      batchIndex: Int,
      log: Logger,
      dataset: Dataset[_],
      previousBooster: Option[LightGBMBooster]): Unit = ()

  def afterTrainBatch(
      batchIndex: Int,
      log: Logger,
      dataset: Dataset[_],
      booster: LightGBMBooster): Unit = ()

  def beforeGenerateTrainDataset(
      batchIndex: Int,
      partitionId: Int,
      columnParams: ColumnParams,
      schema: StructType,
      log: Logger,
      trainParams: BaseTrainParams): Unit = ()

  def afterGenerateTrainDataset(
      batchIndex: Int,
      partitionId: Int,
      columnParams: ColumnParams,
      schema: StructType,
      log: Logger,
      trainParams: BaseTrainParams): Unit = ()

  /** A worker fills both Datasets in one pass, so this pair runs between the two calls above. */
  def beforeGenerateValidDataset(
      batchIndex: Int,
      partitionId: Int,
      columnParams: ColumnParams,
      schema: StructType,
      log: Logger,
      trainParams: BaseTrainParams): Unit = ()

  def afterGenerateValidDataset(
      batchIndex: Int,
      partitionId: Int,
      columnParams: ColumnParams,
      schema: StructType,
      log: Logger,
      trainParams: BaseTrainParams): Unit = ()

  /**
   * Runs before each round. `booster` can be read only during this call, which writes out its
   * trees. It knows strings only by their codes, and with a custom objective gives only raw scores.
   */
  def beforeTrainIteration(
      batchIndex: Int,
      partitionId: Int,
      curIters: Int,
      log: Logger,
      trainParams: BaseTrainParams,
      booster: LightGBMBooster,
      hasValid: Boolean): Unit = ()

  /** @param isFinished whether this round found no split, or early stopping ends the fit with it */
  def afterTrainIteration(
      batchIndex: Int,
      partitionId: Int,
      curIters: Int,
      log: Logger,
      trainParams: BaseTrainParams,
      booster: LightGBMBooster,
      hasValid: Boolean,
      isFinished: Boolean,
      trainEvalResults: Option[Map[String, Double]],
      validEvalResults: Option[Map[String, Double]]): Unit = ()

  /**
   * Returns the learning rate of the coming round. All workers use the first worker's answer. A
   * resumed fit asks about the earlier rounds again, and must get the same answers.
   */
  def getLearningRate(
      batchIndex: Int,
      partitionId: Int,
      curIters: Int,
      log: Logger,
      trainParams: BaseTrainParams,
      previousLearningRate: Double): Double = previousLearningRate
}

/** The LightGBM parameters of a worker, under their main names rather than their aliases. */
final class BaseTrainParams private[lightgbm_spark] (val parameters: Map[String, String])
    extends Serializable {
  override def toString: String =
    parameters.toSeq.sorted.map { case (key, value) => s"$key=$value" }.mkString(" ")
}

/** The names of the columns that a fit reads. */
final class ColumnParams private[lightgbm_spark] (
    val labelColumn: String,
    val featuresColumn: String,
    val weightColumn: Option[String],
    val initScoreColumn: Option[String],
    val groupColumn: Option[String])
    extends Serializable
