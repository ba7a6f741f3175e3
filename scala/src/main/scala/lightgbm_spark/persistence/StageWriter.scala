package lightgbm_spark.persistence

import lightgbm_spark.loader.BuildInfo
import lightgbm_spark.scoring.TrainedModel
import org.apache.spark.ml.param.{Param, Params}
import org.apache.spark.ml.util.MLWriter

/** docs/saved-format.md describes these files. Every later release must read them. */
private[persistence] object SavedFormat {
  val Version = 1
  val MetadataFile = "metadata/part-00000"
  val ModelTextFile = "model/lightgbm.txt"
  val ModelFactsFile = "model/facts.json"
}

/** Saves an estimator, or with `trained` a model. */
private[lightgbm_spark] final class StageWriter(stage: Params, trained: Option[TrainedModel])
    extends MLWriter {
  override protected def saveImpl(path: String): Unit = {
    val folder = new Folder(path, sparkSession)
    trained.foreach { model =>
      val facts =
        Json.obj("featureNames" -> model.featureNames, "report" -> ReportJson.write(model.report))
      folder.write(SavedFormat.ModelTextFile, model.text)
      folder.write(SavedFormat.ModelFactsFile, s"$facts\n")
    }
    // Last, so that a save that broke off is never taken for a whole one.
    folder.write(SavedFormat.MetadataFile, s"$metadata\n")
  }

  /** With the fields by which Spark's Pipeline and CrossValidator find a stage's reader. */
  private def metadata = {
    def values(valueOf: Param[Any] => Option[Any]) =
      Json.obj(stage.params.toList.flatMap { untyped =>
        val param = stage.getParam(untyped.name)
        valueOf(param).map(value => param.name -> Json.parse(param.jsonEncode(value)))
      }: _*)
    Json.obj(
      "class" -> stage.getClass.getName,
      "timestamp" -> System.currentTimeMillis,
      "sparkVersion" -> sparkSession.version,
      "uid" -> stage.uid,
      "paramMap" -> values(stage.get(_)),
      "defaultParamMap" -> values(stage.getDefault(_)),
      "formatVersion" -> SavedFormat.Version,
      "lightgbmSparkVersion" -> BuildInfo.main.version
    )
  }
}
