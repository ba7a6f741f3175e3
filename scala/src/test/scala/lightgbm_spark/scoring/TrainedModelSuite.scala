package lightgbm_spark.scoring

import java.util.concurrent.ConcurrentLinkedQueue

import lightgbm_spark.TestSpark.spark
import lightgbm_spark.model.Forest
import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class TrainedModelSuite extends AnyFunSuite {
  private def constant(value: Int): TrainedModel = {
    val header =
      Seq("tree", "num_tree_per_iteration=1", "max_feature_idx=0", "objective=regression")
    val tree = Seq("Tree=0", "num_leaves=1", "num_cat=0", s"leaf_value=$value", "end of trees")
    new TrainedModel((header ++ tree).mkString("\n"), Nil, None, None)
  }

  test("the tasks of an executor parse each model once, in however many jobs") {
    val context = spark.sparkContext
    val models = Seq(constant(10), constant(20))
    for (model <- models ++ models) {
      val broadcast = model.broadcastIn(context)
      context.range(0, 8, 1, 8).foreach(_ => TrainedModelSuite.used.add(broadcast.forest))
    }
    val used = TrainedModelSuite.used.toArray(Array.empty[Forest]).toSeq
    assert(used.size == 32)
    assert(used.distinct.map(_.predict(Vectors.dense(0))) == Seq(10.0, 20.0))
  }
}

private object TrainedModelSuite {
  val used = new ConcurrentLinkedQueue[Forest]
}
