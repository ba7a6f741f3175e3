package lightgbm_spark.data.binning

import scala.util.Random

import lightgbm_spark.Mutations.pick
import lightgbm_spark.data.block.{Cells, Values}
import lightgbm_spark.loader.Plain
import org.scalatest.funsuite.AnyFunSuite

class BinsSuite extends AnyFunSuite {
  test("random columns get LightGBM's own bins, also for values that the sample lacks") {
    val counts = for (seed <- 0 until 200) yield {
      val random = new Random(seed * 7919L)
      val (columns, params) = BinsSuite.draw(random)
      val (reference, expected) = Plain.binned(columns, sampled = 200, params)
      val byRow = columns.map(_.toSeq).transpose.flatten.toArray
      val sparse = new Cells.Sparse(
        columns.size,
        Array.range(0, byRow.length + 1, columns.size),
        Array.tabulate(byRow.length)(_ % columns.size),
        Values.of(byRow, byRow.length))
      assert(new Bins(reference).of(sparse).toList == expected.transpose.flatten, seed)
      for (((bins, values), theirs) <- new Bins(reference).features.zip(columns).zip(expected))
        yield {
          assert(values.map(bins.binOf).toList == theirs, seed)
          for (rows <- Seq(FeatureBins.ManyRows - 1, values.length)) {
            val binned = Bins.binned(Values.of(values, rows), Array(bins))
            assert(List.tabulate(rows)(binned(0, _).toInt) == theirs.take(rows), seed)
          }
          bins.count
        }
    }
    assert(counts.flatten.count(_ > 2) > 500)
  }
}

object BinsSuite {
  private val Odd = Seq(
    0.0,
    -0.0,
    1e-36,
    -1e-35,
    1e-34,
    Double.MinPositiveValue,
    Double.MaxValue,
    -Double.MaxValue,
    Double.NaN,
    Double.PositiveInfinity,
    Double.NegativeInfinity)

  /** Six columns of 300 rows, the first two categorical, and the parameters of their bins. */
  def draw(random: Random): (Seq[Array[Double]], String) = {
    def column(usual: () => Double, odd: Seq[Double]) = {
      val (own, share) = (Seq.fill(3)(pick(odd, random)), pick(Seq(0, 0.05, 0.9), random))
      Array.fill(300)(if (random.nextDouble() < share) pick(own, random) else usual())
    }
    val codes = Seq.fill(2) {
      val levels = 1 + random.nextInt(60)
      column(() => random.nextInt(levels).toDouble, Seq(0, -1, -0.5, 2.7, 1000, Double.NaN))
    }
    val numbers = Seq.fill(4) {
      val scale = math.pow(10, random.nextInt(70) - 35.0)
      val forms = Seq[() => Double](
        () => random.nextGaussian() * scale,
        () => math.exp(5 * random.nextGaussian()),
        () => random.nextInt(9) - 4.0,
        () => -random.nextInt(256).toDouble,
        () => random.nextInt(256).toDouble,
        () => 1 + random.nextInt(20) * math.ulp(1.0)
      )
      column(pick(forms, random), Odd)
    }
    val params =
      s"max_bin=${pick(Seq(2, 7, 63, 255), random)} min_data_in_bin=${1 + random.nextInt(3)} " +
        s"use_missing=${random.nextInt(4) > 0} zero_as_missing=${random.nextInt(4) == 0} " +
        "categorical_feature=0,1 enable_bundle=false feature_pre_filter=false verbosity=-1"
    (codes ++ numbers, params)
  }
}
