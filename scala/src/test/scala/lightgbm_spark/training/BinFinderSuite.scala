package lightgbm_spark.training

import scala.util.Random

import lightgbm_spark.LightGBMRegressor
import lightgbm_spark.TestSpark.{planOf, spark}
import lightgbm_spark.backend.CpuBackend
import lightgbm_spark.cluster.Cluster
import lightgbm_spark.data.input.RowBlocks
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.closing
import org.apache.spark.ml.linalg.{Vector, Vectors}
import org.scalatest.funsuite.AnyFunSuite

class BinFinderSuite extends AnyFunSuite {
  test("the bins of several tasks are, byte for byte, those that LightGBM finds in one") {
    val random = new Random(0)
    val rows = Seq.fill(900) {
      val missing = if (random.nextInt(5) == 0) Double.NaN else random.nextDouble()
      val (few, many) = (random.nextInt(4).toDouble, random.nextInt(31).toDouble)
      Vectors.dense(7, few, random.nextGaussian(), 0, 0, many, missing, few - many, many) -> 0.0
    }
    val frame = spark.createDataFrame(rows).toDF("features", "label")
    val plan = planOf(
      new LightGBMRegressor()
        .setCategoricalSlotIndexes(Array(1, 4, 5))
        .setMaxBinByFeature(Array.tabulate(9)(10 + 5 * _))
        .setBinSampleCount(700)
        .setPassThroughArgs("enable_bundle=false feature_pre_filter=false"))
    closing(RowBlocks.read(frame, plan)) { blocks =>
      val context = TrainingContext(plan, blocks.shapeFor(plan), CpuBackend)
      def bins(tasks: Int) = BinFinder.inTasks(tasks, blocks, context, Cluster.of(spark), slots = 2)
      val whole = bins(1)
      assert(whole.usedColumns.size > 5)
      for (tasks <- Seq(2, 4, 9)) assert(bins(tasks).reference.sameElements(whole.reference), tasks)
    }
  }

  test("neither the bins nor the bundles depend on the order in which the sample arrives") {
    val random = new Random(1)
    // Most rows have one of 30 columns. The conflicts in the others limit the bundles.
    val rows = Seq.tabulate(30000) { row =>
      val columns = Seq.fill(if (row % 500 == 0) 2 else 1)(random.nextInt(30)).distinct
      Vectors.sparse(30, columns.map(_ -> (1.0 + random.nextInt(5)))) -> 0.0
    }
    def reference(ordered: Seq[(Vector, Double)], args: String) = {
      val plan = planOf(new LightGBMRegressor().setPassThroughArgs(args))
      closing(RowBlocks.read(spark.createDataFrame(ordered).toDF("features", "label"), plan)) {
        blocks =>
          val context = TrainingContext(plan, blocks.shapeFor(plan), CpuBackend)
          BinFinder.inTasks(1, blocks, context, Cluster.of(spark), slots = 2).reference.toSeq
      }
    }
    val bundled = reference(rows, "")
    assert(bundled.size < reference(rows, "enable_bundle=false").size)
    assert(bundled == reference(random.shuffle(rows), ""))
  }
}
