package lightgbm_spark.model

import java.nio.charset.StandardCharsets.UTF_8

import lightgbm_spark.Mutations
import lightgbm_spark.loader.Plain
import lightgbm_spark.scoring.TrainedModel
import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class ModelTextMutationSuite extends AnyFunSuite {
  private val texts =
    Seq(
      "format-2/RegressionModel",
      "format-2/RankerModel",
      "format-2/strings",
      "format-2/ClassificationModel")
      .map(name => new String(Mutations.saved(s"$name/model/lightgbm.txt"), UTF_8))

  test("a text that LightGBM wrote passes unchanged") {
    for (text <- texts) assert(ImportedText.checked(text) == text)
  }

  test("a damaged text is refused, or scores here as it does in LightGBM, which lives") {
    val short =
      texts.map(_.replaceFirst("(?s)\nparameters:.*end of parameters", "").getBytes(UTF_8))
    var compared = 0
    Mutations.survive("Model text") { random =>
      val damaged = Mutations.ofText(Mutations.pick(short, random), random)
      val model = TrainedModel.ofText(new String(damaged, UTF_8))
      val forest = model.forest
      if (forest.width < 1000) {
        val row = Array.fill(forest.width)(
          Mutations.pick(Seq(0, 1, 2, Double.NaN, random.nextGaussian()), random))
        val scores = forest.rawScores(Vectors.dense(row))
        forest.outputs(scores)
        forest.leaves(Vectors.dense(row), forest.treeCount)
        for (theirs <- Plain.scores(model.text, row, forest.outputCount)) {
          assert(theirs == scores.toList, model.text)
          compared += 1
        }
        // With room for the features that its header leaves out.
        val merged = ImportedText
          .forMerge(model.text)
          .replaceFirst(
            "(?s)max_feature_idx=.*?none",
            s"max_feature_idx=${forest.width - 1}" +
              Seq("names", "infos").map(key => s"\nfeature_$key=" + "x " * forest.width).mkString)
        for (sum <- Plain.scores(merged, row, 1))
          assert((sum.head - scores.sum).abs <= 1e-9 * (1 + scores.map(_.abs).sum))
        forest.contributions(Vectors.dense(row))
        forest.importances(byGain = true)
      }
    }
    assert(compared > Mutations.count / 20)
  }
}
