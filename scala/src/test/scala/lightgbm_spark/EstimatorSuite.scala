package lightgbm_spark

import java.io.File
import java.nio.file.Files
import java.util.concurrent.atomic.AtomicInteger

import lightgbm_spark.TestSpark.spark
import lightgbm_spark.util.Json
import org.apache.commons.io.FileUtils
import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.ml.{Pipeline, PipelineModel}
import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.sql.DataFrame
import org.scalatest.funsuite.AnyFunSuite

class EstimatorSuite extends AnyFunSuite {
  private def steps: DataFrame =
    spark
      .createDataFrame((0 until 200).map(i => (Vectors.dense(i.toDouble), i / 100 * 10.0)))
      .toDF("features", "label")

  test("one full step fits the mean of each side, in a Pipeline that is saved and loaded") {
    val regressor =
      new LightGBMRegressor().setNumIterations(1).setLearningRate(1).setMinDataPerBin(1)
    val folder = Files.createTempDirectory("pipeline").toFile
    try {
      new Pipeline().setStages(Array(regressor)).fit(steps).write.overwrite().save(folder.getPath)
      val model =
        PipelineModel.load(folder.getPath).stages.head.asInstanceOf[LightGBMRegressionModel]
      assert(math.abs(model.predict(Vectors.dense(99))) < 1e-9)
      assert(math.abs(model.predict(Vectors.dense(100)) - 10) < 1e-9)
      assert(
        model.getTrainingReport().seconds.keys.toList == List(
          "plan",
          "read",
          "findBins",
          "bin",
          "load",
          "boost"))
    } finally FileUtils.deleteDirectory(folder)
  }

  test("a PipelineModel of SynapseML predicts as it did there") {
    val saved = "../tests/saved/synapseml-1.1.3"
    def json(name: String) =
      Json.parse(FileUtils.readFileToString(new File(s"$saved/$name.json"), "UTF-8"), name)
    val rows = Json
      .elements(json("rows"))
      .map(row => (row.get(0).asDouble, row.get(1).asDouble, row.get(2).asDouble))
    val frame = spark.createDataFrame(rows).toDF("a", "größe", "c")
    val predicted =
      loadSynapseML(s"$saved/pipeline").transform(frame).select("prediction").collect()
    assert(
      predicted
        .map(_.getDouble(0))
        .toVector == Json.elements(json("pipeline").get("prediction")).map(_.asDouble))
  }

  test("an estimator can be captured in a closure") {
    val ranker = new LightGBMRanker().setNumLeaves(7)
    assert(spark.sparkContext.parallelize(Seq(1), 1).map(_ * ranker.getNumLeaves).first() == 7)
  }

  test("every Param has a getter and a setter") {
    for (stage <- Seq(new LightGBMClassifier, new LightGBMRegressor, new LightGBMRanker);
      param <- stage.params) {
      val methods = stage.getClass.getMethods.map(_.getName).toSet
      assert(
        methods(s"get${param.name.capitalize}") && methods(s"set${param.name.capitalize}"),
        param.name)
    }
  }

  /** Labels that are the number of the evaluation; the first `losses` caches are lost at once. */
  private def unstable(losses: Int): DataFrame = {
    EstimatorSuite.evaluations.set(0)
    val rows = spark.sparkContext.parallelize(Seq(0), 1).flatMap { _ =>
      val evaluation = EstimatorSuite.evaluations.incrementAndGet()
      if (evaluation % 2 == 1 && evaluation < 2 * losses) {
        TaskContext.get().addTaskCompletionListener[Unit] { _ =>
          val blocks = SparkEnv.get.blockManager
          blocks.getMatchingBlockIds(_.isRDD).foreach(blocks.removeBlock(_))
        }
      }
      Seq.fill(50)((Vectors.dense(1.0), evaluation.toDouble))
    }
    spark.createDataFrame(rows).toDF("features", "label")
  }

  test("a fit starts over when lost blocks come back as other rows") {
    val model = new LightGBMRegressor().setNumIterations(1).fit(unstable(losses = 1))
    assert(EstimatorSuite.evaluations.get == 3)
    assert(model.predict(Vectors.dense(1.0)) == 3.0)
  }

  test("a fit of several maps reads the input once") {
    val regressor = new LightGBMRegressor
    val maps = Seq(5, 9).map(bins => ParamMap(regressor.maxBin -> bins))
    val models = regressor.fit(unstable(losses = 0), maps)
    assert(EstimatorSuite.evaluations.get == 1)
    assert(models.map(_.getNativeModel().contains("[max_bin: 9]")) == Seq(false, true))
  }

  test("a fit gives up on an input that changes every time") {
    val error =
      intercept[IllegalArgumentException](new LightGBMRegressor().fit(unstable(losses = 9)))
    assert(error.getMessage.contains("Write the input to storage"))
  }
}

private object EstimatorSuite {
  val evaluations = new AtomicInteger
}
