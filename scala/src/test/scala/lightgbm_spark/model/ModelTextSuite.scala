package lightgbm_spark.model

import java.lang.Double.{doubleToLongBits, longBitsToDouble}
import java.math.{BigDecimal, MathContext}

import scala.util.{Random, Try}

import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class ModelTextSuite extends AnyFunSuite {
  // Feature 0 at most 1.5, or NaN, gives 10. Otherwise categories 1 and 31 of feature 1 give 20.
  private val text = Seq(
    "tree",
    "num_tree_per_iteration=1",
    "max_feature_idx=1",
    "objective=regression",
    "Tree=0",
    "num_leaves=3",
    "num_cat=1",
    "split_feature=0 1",
    "threshold=1.5 0",
    "decision_type=10 1",
    "left_child=-1 -2",
    "right_child=1 -3",
    "leaf_value=10 20 30",
    "cat_boundaries=0 1",
    "cat_threshold=2147483650",
    "end of trees"
  ).mkString("\n")

  test("rows reach the leaves that the text describes") {
    val forest = ModelText.parse(text)
    val rows = Seq(
      (1.5, 1.0),
      (Double.NaN, 1.0),
      (2.0, 1.0),
      (2.0, 31.0),
      (2.0, 33.0),
      (2.0, -1.0),
      (2.0, Double.NaN))
    assert(
      rows.map { case (a, b) => forest.predict(Vectors.dense(a, b)) } == Seq(10, 10, 20, 20, 30, 30,
        30))
  }

  test("a number is read to the bit as Java reads it, or refused as Java refuses it") {
    val random = new Random(0)
    val values = Seq.fill(2000)(longBitsToDouble(random.nextLong())).filter(_.abs < 1e308) ++
      Seq.fill(2000)(random.nextGaussian()) :+ Double.MinPositiveValue
    val written = values.flatMap { value =>
      val exact = new BigDecimal(value)
      val halfway = exact.add(new BigDecimal(Math.ulp(value)).divide(new BigDecimal(2)))
      Seq(exact.round(new MathContext(17)), halfway, halfway.round(new MathContext(19)))
    }
    val jumbled =
      Seq.fill(5000)(Seq.fill(random.nextInt(7))("019.-+eE" (random.nextInt(8))).mkString)
    for (word <- written.map(_.toString) ++ jumbled) {
      val read =
        try Some(new Section(Array(s"key=$word")).doubles("key", 1).head)
        catch { case _: IllegalArgumentException => None }
      assert(read.map(doubleToLongBits) == Try(doubleToLongBits(word.toDouble)).toOption, word)
    }
  }

  test("a text on which a walk would fail or never end is refused") {
    val damage = Seq(
      "right_child=1" -> "right_child=0",
      "-3" -> "-4",
      "split_feature=0 1" -> "split_feature=0 2",
      "1.5 0" -> "1.5 1",
      "10 20 30" -> "10 20",
      "10 20" -> "10 x",
      "end of trees" -> "",
      "num_cat=1\n" -> ""
    )
    for ((from, to) <- damage) {
      val error = intercept[IllegalArgumentException](ModelText.parse(text.replace(from, to)))
      assert(error.getMessage.startsWith("The LightGBM model cannot be read"), from)
    }
  }
}
