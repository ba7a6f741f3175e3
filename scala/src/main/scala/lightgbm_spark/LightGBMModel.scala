package lightgbm_spark

import lightgbm_spark.params.Declarations
import lightgbm_spark.persistence.{ReportJson, StageWriter}
import lightgbm_spark.scoring.TrainedModel
import org.apache.spark.ml.util.{MLWritable, MLWriter}

/** What the three models share. */
private[lightgbm_spark] trait LightGBMModel extends Declarations with MLWritable {
  private[lightgbm_spark] def trained: TrainedModel

  /** LightGBM's model text, which `lightgbm.Booster(model_str=...)` loads. */
  def getNativeModel(): String = trained.text

  /** Where the model was trained, how long that took, and how its metrics went. */
  def getTrainingReport(): TrainingReport = trained.report

  /** For the Python package. */
  private[lightgbm_spark] def trainingReportJson: String = ReportJson.write(trained.report).toString

  override def write: MLWriter = new StageWriter(this, Some(trained))

  override def toString: String =
    s"${getClass.getSimpleName}: uid=$uid, numFeatures=${trained.forest.width}"
}
