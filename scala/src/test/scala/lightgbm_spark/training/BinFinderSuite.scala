package lightgbm_spark.training

import scala.util.Random

import lightgbm_spark.LightGBMRegressor
import lightgbm_spark.TestSpark.{planOf, spark}
import lightgbm_spark.backend.CpuBackend
import lightgbm_spark.cluster.Cluster
import lightgbm_spark.data.block.{Block, Cells, Rows}
import lightgbm_spark.data.input.RowBlocks
import lightgbm_spark.training.worker.TrainingContext
import lightgbm_spark.util.closing
import org.apache.spark.ml.linalg.Vectors
import org.apache.spark.rdd.RDD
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

  test("the bundles do not depend on the order in which the blocks arrive") {
    // LightGBM takes the last rows for those with a 2. Only in the right order do they have no 0.
    val rows = Seq.tabulate(3000) { row =>
      Vectors.dense(if (row % 30 == 7 && row > 100) 2 else 1, if (row < 100) 0 else 1) -> 0.0
    }
    val frame = spark.createDataFrame(spark.sparkContext.parallelize(rows, 30))
    def reference(args: String, arrival: Rows => Rows) = {
      val plan = planOf(new LightGBMRegressor().setPassThroughArgs(args))
      closing(RowBlocks.read(frame.toDF("features", "label"), plan)) { blocks =>
        val context = TrainingContext(plan, blocks.shapeFor(plan), CpuBackend)
        BinFinder.fit(arrival(blocks), context, Cluster.of(spark), Seq(2)).reference.toSeq
      }
    }
    val bundled = reference("", identity)
    assert(bundled.size < reference("enable_bundle=false", identity).size)
    assert(bundled == reference("", new BinFinderSuite.Reversed(_)))
  }
}

private object BinFinderSuite {
  private final class Reversed(all: Rows) extends Rows {
    override def coder: Cells => Cells = all.coder
    override def storedCells: Long = all.storedCells
    override def checksum: Long = all.checksum
    override def loaders(onlyCached: Boolean): RDD[() => Seq[Block]] =
      all.loaders(onlyCached).coalesce(1).mapPartitions(_.toList.reverseIterator)
  }
}
