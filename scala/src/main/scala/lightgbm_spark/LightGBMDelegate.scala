package lightgbm_spark

import org.apache.spark.sql.Dataset
import org.apache.spark.sql.types.StructType
import org.slf4j.Logger

/**
 * Callbacks of a fit. Those of batches run on the driver. The others run on every worker, on a copy
 * of this object: `partitionId` is the worker's rank, and `curIters` counts a batch's rounds from
 * 0. After the loss of a worker, the rounds since the last checkpoint are called again.
 */
trait LightGBMDelegate extends Serializable {

  /** @param dataset the whole input */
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

  /** A worker fills both Datasets in one pass, so these two lie within the two above. */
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
   * @param booster can be read during this call, at the cost of writing out the trees. It knows
   *   strings only by their codes, and with a custom objective it gives only raw scores.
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
   * The rate of the coming round. All workers take that of the first. A resumed fit asks for the
   * earlier rounds again, and must get the same answers.
   */
  def getLearningRate(
      batchIndex: Int,
      partitionId: Int,
      curIters: Int,
      log: Logger,
      trainParams: BaseTrainParams,
      previousLearningRate: Double): Double = previousLearningRate
}

/** The LightGBM parameters of a worker, by their main keys. */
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
