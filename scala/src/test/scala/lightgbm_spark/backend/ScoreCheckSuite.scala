package lightgbm_spark.backend

import scala.util.Random

import lightgbm_spark.LightGBMRegressor
import lightgbm_spark.TestSpark.{bundled, planOf}
import lightgbm_spark.data.binning.SampleDataset
import lightgbm_spark.data.block.{CellsBuilder, RowSample, SampledRows}
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.plan.DataShape
import lightgbm_spark.util.{ParallelMap, closing}
import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

/** Uses the CPU learner, whose scores are right. */
class ScoreCheckSuite extends AnyFunSuite {
  private val rows = 500
  private val random = new Random(0)
  private val values =
    Array.fill(rows)(if (random.nextInt(5) == 0) Double.NaN else random.nextGaussian())

  private def sampleOf(values: Array[Double], initScore: Option[Double]) = {
    val cells = new CellsBuilder(1)
    values.foreach(value => cells.add(Vectors.dense(value)))
    Seq(
      SampledRows(
        Array.tabulate(rows)(_.toLong),
        cells.result(),
        initScore.toArray.flatMap(s => Array.fill(rows)(Array(s)))))
  }

  private def check(arguments: String, walked: Array[Double], initScore: Option[Double] = None) = {
    val plan = planOf(new LightGBMRegressor().setPassThroughArgs(s"tree_learner=serial $arguments"))
    val params = plan.settings.render
    val sample = new SampleDataset(RowSample.forBins(plan, DataShape(rows.toLong, 0, 1, 1)), 1)
    closing(sample.create(bundled.library, params, sampleOf(values, None).iterator, rows)) {
      dataset =>
        dataset.pushDense(0, rows, 1, values)
        dataset.setLabels(values.map(value => if (value.isNaN) 9f else value.abs.toFloat))
        initScore.foreach(score => dataset.setInitScores(Array.fill(rows)(score)))
        dataset.finish()
        closing(new NativeBooster(dataset, params)) { booster =>
          (1 to 10).foreach(_ => booster.boost())
          val (text, sample) = (booster.modelText(10), sampleOf(walked, initScore))
          closing(new ParallelMap(2))(
            ScoreCheck.run(booster, text, sample, plan, (0L, rows.toLong), _))
        }
    }
  }

  test("right scores pass, with every kind of boosting and with initial scores") {
    for (arguments <- Seq(
        "",
        "objective=poisson",
        "boosting=dart skip_drop=0 drop_rate=0.5",
        "boosting=rf bagging=0.5 bagging_freq=1")) {
      assert(check(arguments, values).isEmpty, arguments)
    }
    assert(check("", values, initScore = Some(3.0)).isEmpty)
  }

  test("a NaN that training routed elsewhere is found") {
    val row = values.indexWhere(_.isNaN)
    assert(check("", values.updated(row, 0.0)).exists(_.startsWith(s"for training row $row ")))
  }
}
