package lightgbm_spark.persistence

import java.io.File
import java.net.URI
import java.util.concurrent.atomic.AtomicInteger

import scala.util.Try

import lightgbm_spark.{LightGBMRegressionModel, LightGBMRegressor}
import lightgbm_spark.TestSpark.spark
import org.apache.spark.SparkException
import org.scalatest.funsuite.AnyFunSuite

class FailedWritesSuite extends AnyFunSuite {
  import FailingFileSystem.{mounted, openFiles}

  test("whichever step of a save fails, the old model stays, and no file is left or open") {
    val old = LightGBMRegressionModel.load("../tests/saved/format-2/RegressionModel")
    val next = LightGBMRegressionModel.loadNativeModelFromString(old.getNativeModel())
    assert(old.uid != next.uid)
    mounted { path =>
      old.write.overwrite().save(path)
      val steps = Iterator.from(1).indexWhere { step =>
        val left = new AtomicInteger(step)
        FailingFileSystem.fails = _ => left.decrementAndGet() == 0
        val isSaved = Try(next.write.overwrite().save(path)).isSuccess
        assert(LightGBMRegressionModel.load(path).uid == (if (isSaved) next else old).uid)
        assert(new File(new URI(path).getPath).list().toSet == Set("metadata", "model"))
        assert(openFiles.get == 0)
        isSaved
      }
      assert(steps == 9, "three files are written, three go and three come")
    }
  }

  /** Returns the writes that were tried, of which the first `failures` fail. */
  private def fitWithCheckpoints(path: String, failures: Int): Int = {
    val tried = new AtomicInteger
    FailingFileSystem.fails = _.getName.startsWith("round-") && tried.incrementAndGet() <= failures
    new LightGBMRegressor()
      .setFeaturesCols(Array("x"))
      .setNumIterations(3)
      .setCheckpointInterval(2)
      .setCheckpointPath(path)
      .fit(spark.range(200).selectExpr("id % 9 AS x", "id % 3 AS label"))
    tried.get
  }

  test("a checkpoint is written again after a passing outage") {
    mounted(path => assert(fitWithCheckpoints(path, failures = 2) == 3))
  }

  test("a lasting outage fails the fit, with the path and the cause") {
    mounted { path =>
      val message = intercept[SparkException](fitWithCheckpoints(path, Int.MaxValue)).getMessage
      assert(message.contains(path) && message.contains("The disk is full."))
      assert(openFiles.get == 0)
    }
  }
}
