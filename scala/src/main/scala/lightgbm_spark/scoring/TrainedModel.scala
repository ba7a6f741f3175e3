package lightgbm_spark.scoring

import java.lang.ref.SoftReference
import java.nio.charset.StandardCharsets.UTF_8
import java.util.UUID
import java.util.concurrent.ConcurrentHashMap

import lightgbm_spark.TrainingReport

/**
 * What a fit produces, and what a saved model holds beside its Params.
 *
 * @param featureNames as the user gave them, or empty; the model text may spell them otherwise
 */
private[lightgbm_spark] final class TrainedModel(
    modelText: String,
    val featureNames: Seq[String],
    val report: TrainingReport)
    extends Serializable {
  // Every task that scores deserializes the model, which for bytes is one copy.
  private val bytes = modelText.getBytes(UTF_8)
  private val id = UUID.randomUUID()

  def text: String = new String(bytes, UTF_8)

  @transient lazy val forest: Forest = TrainedModel.parsedOnce(id, text)
}

private object TrainedModel {
  private val forests = new ConcurrentHashMap[UUID, SoftReference[Forest]]

  /** Shares a model among the tasks of a JVM, for as long as there is memory to spare. */
  private def parsedOnce(id: UUID, text: => String): Forest =
    Option(forests.get(id)).flatMap(known => Option(known.get)).getOrElse {
      forests.values.removeIf(_.get == null)
      val forest = ModelText.parse(text)
      forests.put(id, new SoftReference(forest))
      forest
    }
}
