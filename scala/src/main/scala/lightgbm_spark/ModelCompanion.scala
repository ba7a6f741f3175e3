package lightgbm_spark

import scala.reflect.ClassTag

import lightgbm_spark.model.{Header, Objectives}
import lightgbm_spark.persistence.StageReader
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.storage.NativeModelFile
import lightgbm_spark.util.{refuse, when}
import org.apache.spark.ml.util.{Identifiable, MLReadable, MLReader}
import org.apache.spark.sql.SparkSession

/** Loads models. Each companion overrides the loaders, so that Java sees their exact types. */
private[lightgbm_spark] abstract class ModelCompanion[M <: LightGBMModel[_]](implicit
    tag: ClassTag[M])
    extends MLReadable[M]
    with Serializable {
  private[lightgbm_spark] def create(uid: String, trained: TrainedModel): M

  private[lightgbm_spark] def suits(model: Header): Boolean = model.outputCount == 1

  override def read: MLReader[M] = StageReader.model(create)

  /** Creates a model from LightGBM's model text. */
  def loadNativeModelFromString(model: String): M = ofText(Identifiable.randomUID(name), model)

  /** Loads a file of LightGBM's model text, or a folder that `saveNativeModel` wrote. */
  def loadNativeModelFromFile(filename: String): M =
    loadNativeModelFromString(NativeModelFile.read(filename, SparkSession.active))

  private[lightgbm_spark] def ofText(uid: String, text: String): M = {
    val trained = TrainedModel.ofText(text)
    val header = trained.forest.header
    if (!suits(header)) {
      val kinds =
        when(Objectives.Ranking.contains(header.objective.head))(LightGBMRankerModel).toList
      val advice = (kinds ++ ModelCompanion.all).find(_.suits(header)).map { other =>
        s" Call ${other.name}.loadNativeModelFromFile or loadNativeModelFromString."
      }
      refuse(
        s"A model of the objective ${header.objective.head} cannot be a $name.${advice.mkString}")
    }
    create(uid, trained)
  }

  private[lightgbm_spark] def name: String = tag.runtimeClass.getSimpleName
}

private[lightgbm_spark] object ModelCompanion {
  def all: Seq[ModelCompanion[_ <: LightGBMModel[_]]] =
    Seq(LightGBMClassificationModel, LightGBMRegressionModel, LightGBMRankerModel)
}
