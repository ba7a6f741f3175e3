package lightgbm_spark.data.binning

import scala.util.Random

import lightgbm_spark.Mutations
import lightgbm_spark.loader.Plain
import org.scalatest.funsuite.AnyFunSuite

class ReferenceMutationSuite extends AnyFunSuite {
  test("a damaged reference is refused, or gives bins that are within their counts") {
    val references = Seq.tabulate(8) { seed =>
      val (columns, params) = BinsSuite.draw(new Random(seed * 7919L))
      Plain.binned(columns, sampled = 30, params)._1
    }
    Mutations.survive("Serialized reference") { random =>
      val bins = new Bins(Mutations.ofBytes(Mutations.pick(references, random), random))
      bins.referenceWithoutCells
      bins.largestCategory
      for (feature <- bins.features) {
        val values =
          Array.fill(25)(Array(0, 3, -1e300, Double.PositiveInfinity, Double.NaN)).flatten
        val found = new Array[Int](values.length)
        feature.binsOf(values, found)
        assert(found.forall(bin => bin >= 0 && bin < feature.count))
        feature.valueOf(feature.mostFrequent)
      }
    }
  }
}
