package lightgbm_spark.persistence

import java.nio.charset.StandardCharsets.UTF_8

import lightgbm_spark.{LightGBMClassificationModel, Mutations}
import lightgbm_spark.util.Json
import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class SynapseMLMutationSuite extends AnyFunSuite {
  test("a damaged save is refused, or gives a model that scores") {
    val metadata = Mutations.saved("synapseml-1.1.3/binary/metadata/part-00000")
    val stream = Mutations.saved("synapseml-1.1.3/binary/complexParams/lightGBMBooster")
    Mutations.survive("SynapseML import") { random =>
      val (json, bytes) = random.nextInt(3) match {
        case 0 => (Mutations.ofText(metadata, random), stream)
        case 1 => (metadata, Mutations.ofBytes(stream, random))
        // Most of the stream is the model's text. Java's own part is at its start.
        case _ => (metadata, Mutations.ofBytes(stream.take(700), random) ++ stream.drop(700))
      }
      val described = Json.parse(new String(json, UTF_8), "The metadata")
      val model = SynapseML.model(LightGBMClassificationModel.create, described, bytes, "It")
      val forest = model.asInstanceOf[LightGBMClassificationModel].forest
      assert(forest.rawScores(Vectors.sparse(forest.width, Nil)).length == forest.outputCount)
    }
  }
}
