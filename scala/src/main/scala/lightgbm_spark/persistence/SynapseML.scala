package lightgbm_spark.persistence

import com.fasterxml.jackson.databind.JsonNode
import lightgbm_spark.params.ModelParams
import lightgbm_spark.persistence.JavaStream.Instance
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.shim.SparkInternals
import lightgbm_spark.storage.Folder
import lightgbm_spark.util.{Json, log, refuse}
import org.apache.commons.lang3.{ClassUtils, StringUtils}
import org.apache.spark.ml.{PipelineModel, Transformer}
import org.apache.spark.ml.util.MLReader
import org.apache.spark.sql.SparkSession

/**
 * Loads what SynapseML saved, without needing any of its classes. `models` maps the simple name of
 * each model class to a function that creates our model from a uid and trees.
 */
private[lightgbm_spark] final class SynapseML(
    spark: SparkSession,
    models: Map[String, SynapseML.Create]) {
  import SynapseML.{BoosterFile, Package, Pipelines}

  def load(path: String): Transformer = stage(new Folder(path, spark), isRoot = true)

  private def stage(folder: Folder, isRoot: Boolean): Transformer = {
    val metadata = folder.metadata
    val saved = metadata.path("class").asText
    models.collectFirst { case (name, create) if Package + name == saved => create } match {
      case Some(create) => SynapseML.model(create, metadata, folder.bytes(BoosterFile), folder.path)
      case None if Pipelines(saved) =>
        val uids = Json.elements(metadata.path("paramMap").path("stageUids")).map(_.asText)
        val stages = uids.zipWithIndex.map { case (uid, index) =>
          val number = StringUtils.leftPad(index.toString, uids.size.toString.length, '0')
          if (uid.contains('/')) refuse(s"${folder.path} names a stage outside itself: $uid")
          stage(folder.child(s"stages/${number}_$uid"), isRoot = false)
        }
        SparkInternals.pipelineModel(metadata.required("uid").asText, stages.toArray)
      case None if isRoot =>
        refuse(
          s"${folder.path} holds a $saved, not a LightGBM model of SynapseML or a " +
            "PipelineModel. Of a tuned model, give the folder bestModel.")
      case None => byItsOwnReader(saved, folder.path)
    }
  }

  private def byItsOwnReader(className: String, path: String): Transformer = {
    val kind =
      try ClassUtils.getClass(className, false)
      catch {
        case _: ClassNotFoundException =>
          refuse(
            s"$path holds a $className, which is not on the class path. Add its jar, or open a " +
              "stage of Python from Python.")
      }
    if (!classOf[Transformer].isAssignableFrom(kind))
      refuse(s"$path holds a $className, which is no Transformer.")
    val reader = kind.getMethod("read").invoke(null).asInstanceOf[MLReader[Transformer]]
    reader.session(spark).load(path)
  }
}

private[lightgbm_spark] object SynapseML {
  type Create = (String, TrainedModel) => Transformer with ModelParams

  val Package = "com.microsoft.azure.synapse.ml.lightgbm."

  // PySpark saves a pipeline of SynapseML's models under the second name, with the same layout.
  private val Pipelines = Set(classOf[PipelineModel].getName, "pyspark.ml.pipeline.PipelineModel")
  private val BoosterFile = "complexParams/lightGBMBooster"

  /** Returns the class name in a save's metadata, by which the Python package picks a reader. */
  def savedClass(path: String, spark: SparkSession): String =
    new Folder(path, spark).metadata.path("class").asText

  private[persistence] def model(
      create: Create,
      metadata: JsonNode,
      stream: Array[Byte],
      path: String): Transformer = {
    val trained = booster(stream, s"$path/$BoosterFile")
    val model = create(metadata.required("uid").asText, trained)
    // The trees already tell the number of classes.
    for ((name, json) <- Json.fields(metadata.required("paramMap")) if name != "actualNumClasses") {
      if (!model.hasParam(name))
        refuse(s"$path has the Param $name, which a ${model.getClass.getSimpleName} lacks.")
      val param = model.getParam(name)
      val value = StageReader.valueOf(param, json, path)
      // SynapseML saves defaults as if set, and a set featuresCol would contradict featuresCols.
      if (!model.getDefault(param).contains(value)) model.set(param, value)
    }
    for (kept <- trained.keptIterations if kept > 1 && model.getNumIterations == kept - 1)
      log.warn(
        s"$path predicts as it did in SynapseML, without the best of its $kept iterations. " +
          "setNumIterations(-1) takes all.")
    model
  }

  private def booster(bytes: Array[Byte], what: String): TrainedModel = {
    def field(of: Any, name: String) =
      Some(of).collect { case own: Instance => own }.flatMap(_.fields.get(name))
    val root = JavaStream.read(bytes, what)
    val text =
      field(root, "modelStr").flatMap(field(_, "value")).collect { case text: String => text }
    val kept = field(root, "bestIteration").collect { case best: Int if best >= 0 => best + 1 }
    TrainedModel.ofText(text.getOrElse(refuse(s"$what holds no model text.")), kept)
  }
}
