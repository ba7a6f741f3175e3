package lightgbm_spark

import lightgbm_spark.params.FeatureParams
import lightgbm_spark.persistence.{ReportJson, StageWriter}

import lightgbm_spark.scoring.{ScoreColumn, ShippedForest, TrainedModel}
import org.apache.spark.ml.util.{MLWritable, MLWriter}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.{Column, DataFrame, Dataset}

/** What the three models share. */
private[lightgbm_spark] trait LightGBMModel extends FeatureParams with MLWritable {
  private[lightgbm_spark] def trained: TrainedModel

  /** LightGBM's model text, which `lightgbm.Booster(model_str=...)` loads. */
  def getNativeModel(): String = trained.text

  /** Where the model was trained, how long that took, and how its metrics went. */
  def getTrainingReport(): TrainingReport = trained.report

  /** For the Python package. */
  private[lightgbm_spark] def trainingReportJson: String = ReportJson.write(trained.report).toString

  private[lightgbm_spark] def shipped(dataset: Dataset[_]): ShippedForest =
    trained.shippedBy(dataset.sparkSession.sparkContext)

  private[lightgbm_spark] def withPrediction(
      dataset: Dataset[_],
      schema: StructType,
      name: String): DataFrame =
    withOutputs(dataset, schema)(
      name -> ScoreColumn(this, dataset.schema, shipped(dataset))(_.predict(_)))

  /** Adds the outputs that have a name, with the metadata that `schema` has for them. */
  private[lightgbm_spark] def withOutputs(dataset: Dataset[_], schema: StructType)(
      outputs: (String, Column)*): DataFrame =
    outputs.filter(_._1.nonEmpty).foldLeft(dataset.toDF()) { case (frame, (name, column)) =>
      frame.withColumn(
        name,
        schema.find(_.name == name).fold(column)(field => column.as(name, field.metadata)))
    }

  override def write: MLWriter = new StageWriter(this, Some(trained))

  override def toString: String =
    s"${getClass.getSimpleName}: uid=$uid, numFeatures=${trained.forest.width}"
}
