package lightgbm_spark

import java.util.concurrent.ConcurrentLinkedQueue

import scala.util.Random

import lightgbm_spark.TestSpark.spark
import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.sql.{DataFrame, Dataset}
import org.apache.spark.sql.types.StructType
import org.scalatest.funsuite.AnyFunSuite
import org.slf4j.Logger

class CallbacksSuite extends AnyFunSuite {
  import CallbacksSuite._

  private val points = {
    val random = new Random(0)
    Seq.fill(600)(Vectors.dense(random.nextGaussian(), random.nextGaussian()))
  }

  private def rows(label: Double => Double): DataFrame =
    spark
      .createDataFrame(points.zipWithIndex.map { case (x, at) =>
        (x, label(x(0) + x(1) + math.sin(at.toDouble)), at % 4 == 0)
      })
      .toDF("features", "label", "held_out")

  private def assertClose(actual: Seq[Double], expected: Seq[Double]) = {
    assert(actual.size == expected.size)
    assert(actual.zip(expected).forall { case (a, b) => math.abs(a - b) < 1e-5 })
  }

  private def onOneAndTwoWorkers(name: String)(body: Int => Unit): Unit =
    for (workers <- Seq(1, 2)) test(s"$name, on $workers workers")(body(workers))

  for (objective <- Seq("binary", "multiclass"))
    onOneAndTwoWorkers(s"the gradients of $objective give its model and metrics") { workers =>
      val input = rows(score =>
        Seq(0.0, 1.0).take(if (objective == "binary") 1 else 2).count(_ < score).toDouble)
      val stage = new LightGBMClassifier()
        .setObjective(objective)
        .setNumIterations(5)
        .setNumTasks(workers)
        .setValidationIndicatorCol("held_out")
      val custom = stage.fit(input, ParamMap(stage.fobj -> new LogLoss))
      val builtIn = stage.setBoostFromAverage(false).fit(input)
      assertClose(
        points.flatMap(custom.predictProbability(_).toArray),
        points.flatMap(builtIn.predictProbability(_).toArray))
      assertClose(
        custom.getTrainingReport().history.head.values,
        builtIn.getTrainingReport().history.head.values)
    }

  test("a custom objective is told the labels, the weights and the queries of its rows") {
    val input = spark
      .createDataFrame(Seq.tabulate(5)(row => (points(row), row % 2, row + 1.0, row / 3)))
      .toDF("features", "label", "weight", "query")
    val stage = new LightGBMRanker().setGroupCol("query").setMinDataInLeaf(1).setMinDataPerBin(1)
    stage.setFObj { (_, data) =>
      val arrays = Seq[Array[_]](data.getLabel(), data.getWeight(), data.getGroup())
      sys.error(
        s"${data.numData()} x ${data.numFeature()}: ${arrays.map(_.mkString(" ")).mkString("; ")}.")
    }
    def told = intercept[IllegalArgumentException](stage.fit(input)).getMessage
    assert(told.contains("5 x 2: 0.0 1.0 0.0 1.0 0.0; 1.0 1.0 1.0 1.0 1.0; 3 2."))
    stage.setWeightCol("weight")
    assert(told.contains("5 x 2: 0.0 1.0 0.0 1.0 0.0; 1.0 2.0 3.0 4.0 5.0; 3 2."))
  }

  test("without a feature to split, a delegate's rate is harmless and fobj is refused") {
    val input = rows(_ => 2.5).limit(5)
    assert(new LightGBMRegressor().setDelegate(new Halving).fit(input).predict(points.head) == 2.5)
    val custom = new LightGBMRegressor().setFObj((_, _) => (Array(1f), Array(1f)))
    val error = intercept[IllegalArgumentException](custom.fit(input))
    assert(error.getMessage.contains("needs a feature that it can split"))
  }

  test("gradients of the wrong number never reach LightGBM") {
    val stage = new LightGBMRegressor().setFObj((_, _) => (Array(1f), Array(1f)))
    val error = intercept[IllegalArgumentException](stage.fit(rows(identity)))
    assert(error.getMessage.contains("fobj gave 1 gradients, but 600 rows"))
  }

  onOneAndTwoWorkers("a delegate sets the rate of each round") { workers =>
    val stage =
      new LightGBMRegressor().setNumTasks(workers).setBoostFromAverage(false)
    val model = stage
      .copy(ParamMap.empty)
      .setDelegate(new Halving)
      .fit(rows(identity), ParamMap(stage.numIterations -> 3))
    val stepwise = Seq(0.05, 0.025, 0.0125).foldLeft("") { (text, rate) =>
      stage
        .setNumIterations(1)
        .setModelString(text)
        .setLearningRate(rate)
        .fit(rows(identity))
        .getNativeModel()
    }
    assertClose(
      points.map(model.predict),
      points.map(LightGBMRegressionModel.loadNativeModelFromString(stepwise).predict))
  }

  test("a delegate is called in order, and can read the booster") {
    calls.clear()
    val stage = new LightGBMRegressor()
      .setNumIterations(2)
      .setNumBatches(2)
      .setValidationIndicatorCol("held_out")
    val model = stage.setDelegate(new Recorder).fit(rows(identity))
    val losses = model.getTrainingReport().history.head.values
    val expected = Seq(0, 1).flatMap { batch =>
      val rounds = Seq(0, 1).flatMap { round =>
        val done = 2 * batch + round
        Seq(s"round $round of $done trees", s"${done + 1} trees with l2 ${losses(done)}")
      }
      Seq(
        s"batch $batch of ${2 * batch} trees",
        "label with 0.1") ++ rounds :+ s"${2 * batch + 2} trees"
    }
    assert(calls.toArray.toList == expected)
  }

  test("an exception of a delegate fails the fit, and code is not saved") {
    val stage = new LightGBMRegressor().setDelegate(new Failing)
    assert(
      intercept[IllegalArgumentException](stage.fit(rows(identity))).getMessage
        .contains("no rate in round 3"))
    for (withCode <- Seq(stage, new LightGBMRegressor().setFObj(new LogLoss)))
      assert(
        intercept[IllegalArgumentException](withCode.save("never")).getMessage.contains("is code"))
  }
}

private object CallbacksSuite {
  val calls = new ConcurrentLinkedQueue[String]

  final class LogLoss extends FObjTrait {
    override def getGradient(
        scores: Array[Array[Double]],
        data: LightGBMDataset): (Array[Float], Array[Float]) = {
      val (labels, classes) = (data.getLabel(), scores.head.length)
      (for (k <- 0 until classes; row <- scores.indices) yield {
        val powers = scores(row).map(math.exp)
        val p = powers(k) / (if (classes == 1) 1 + powers(0) else powers.sum)
        val (target, factor) = if (classes == 1) (1, 1.0) else (k, classes / (classes - 1.0))
        ((p - (if (labels(row) == target) 1 else 0)).toFloat, (factor * p * (1 - p)).toFloat)
      }).toArray.unzip
    }
  }

  final class Halving extends LightGBMDelegate {
    override def getLearningRate(
        batch: Int,
        rank: Int,
        round: Int,
        log: Logger,
        params: BaseTrainParams,
        previous: Double): Double = previous / 2
  }

  final class Failing extends LightGBMDelegate {
    override def getLearningRate(
        batch: Int,
        rank: Int,
        round: Int,
        log: Logger,
        params: BaseTrainParams,
        previous: Double): Double =
      if (round < 3) previous else sys.error(s"no rate in round $round")
  }

  final class Recorder extends LightGBMDelegate {
    // It then travels to the workers of the next batch.
    var kept = Option.empty[LightGBMBooster]

    override def beforeTrainBatch(
        batch: Int,
        log: Logger,
        rows: Dataset[_],
        before: Option[LightGBMBooster]): Unit =
      calls.add(s"batch $batch of ${before.fold(0)(_.numTotalModel)} trees")

    override def afterTrainBatch(
        batch: Int,
        log: Logger,
        rows: Dataset[_],
        booster: LightGBMBooster): Unit = {
      kept = Some(booster)
      calls.add(s"${booster.numTotalModel} trees")
    }

    override def afterGenerateTrainDataset(
        batch: Int,
        rank: Int,
        columns: ColumnParams,
        schema: StructType,
        log: Logger,
        params: BaseTrainParams): Unit =
      calls.add(s"${columns.labelColumn} with ${params.parameters("learning_rate")}")

    override def beforeTrainIteration(
        batch: Int,
        rank: Int,
        round: Int,
        log: Logger,
        params: BaseTrainParams,
        booster: LightGBMBooster,
        hasValid: Boolean): Unit =
      calls.add(s"round $round of ${booster.numTotalModel} trees")

    override def afterTrainIteration(
        batch: Int,
        rank: Int,
        round: Int,
        log: Logger,
        params: BaseTrainParams,
        booster: LightGBMBooster,
        hasValid: Boolean,
        isFinished: Boolean,
        training: Option[Map[String, Double]],
        validation: Option[Map[String, Double]]): Unit =
      calls.add(s"${booster.numTotalModel} trees with l2 ${validation.get("l2")}")
  }
}
