package lightgbm_spark.connect

import lightgbm_spark.persistence.Json
import lightgbm_spark.plan.refuse
import lightgbm_spark.scoring.Classes
import lightgbm_spark.{LightGBMClassificationModel, LightGBMModel}
import org.apache.spark.sql.{DataFrame, Dataset}

/**
 * A Connect server lets its clients call only the methods of Spark's own models. So the Python
 * package gives `transform` a frame whose one column describes a call, and gets the result back.
 */
private[lightgbm_spark] object ModelCalls {
  private val Column = "_lightgbm_spark_call"

  def answerOr(model: LightGBMModel, dataset: Dataset[_])(scores: => DataFrame): DataFrame =
    dataset.schema.fields match {
      case Array(only) if only.name == Column =>
        val call = only.metadata
        Answer(result(model, call.getString("method"), call.getString("argument")), dataset)
      case _ => scores
    }

  /** Py4J takes this way too, for the rows that are no vectors. */
  def answer(model: LightGBMModel, method: String, argument: String): String =
    Json.ascii(result(model, method, argument))

  private def result(model: LightGBMModel, method: String, json: String): Any = {
    def argument = Json.parse(json, "The argument")
    def row = JsonRow.read(argument, model)
    def raw = Classes.raw(model.forest, row)
    (method, model) match {
      case ("toString", _) => model.toString
      case ("getNativeModel", _) => model.getNativeModel()
      case ("trainingReportJson", _) => model.trainingReportJson
      case ("getFeatureNames", _) => model.getFeatureNames().toList
      case ("getFeatureImportances", _) => model.getFeatureImportances(argument.asText).toList
      case ("getFeatureShaps", _) => model.forest.contributions(row).toList
      case ("getBoosterBestIteration", _) => model.getBoosterBestIteration()
      case ("getBoosterNumTotalIterations", _) => model.getBoosterNumTotalIterations()
      case ("getBoosterNumTotalModel", _) => model.getBoosterNumTotalModel()
      case ("getBoosterNumFeatures" | "numFeatures", _) => model.getBoosterNumFeatures()
      case ("getBoosterNumClasses", _) => model.getBoosterNumClasses()
      case ("forest", _) => model.forest.iterations
      case ("predict", own: LightGBMClassificationModel) =>
        Classes.predicted(model.forest, raw, own.checkedThresholds)
      case ("predict", _) => model.forest.predict(row)
      case ("numClasses", own: LightGBMClassificationModel) => own.numClasses
      case ("predictRaw", _: LightGBMClassificationModel) => raw.toArray.toList
      case ("predictProbability", _: LightGBMClassificationModel) =>
        Classes.probabilities(model.forest, raw).toArray.toList
      case (other, _) => refuse(s"$other cannot be called through Spark Connect.")
    }
  }
}
