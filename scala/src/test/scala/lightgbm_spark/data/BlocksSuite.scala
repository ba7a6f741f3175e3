package lightgbm_spark.data

import scala.util.Random

import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class BlocksSuite extends AnyFunSuite {
  private def sameValues(a: Array[Double], b: Array[Double]) =
    a.length == b.length && a.zip(b).forall { case (x, y) => x == y || (x.isNaN && y.isNaN) }

  test("values at the edge of each narrow form come back unchanged") {
    val spans = Seq(255.0, 256.0, 65535.0, 65536.0, 16777217.0)
    val cases = Seq(
      Array(Int.MinValue.toDouble, Int.MaxValue.toDouble),
      Array(0.5, Double.NaN, Double.NegativeInfinity),
      Array(0.1, 1e300),
      Array(Int.MaxValue + 1.0),
      Array.empty[Double]
    ) ++
      spans.flatMap(span => Seq(Array(0, span), Array(-7, span - 7)))
    for (values <- cases) {
      val packed = Values.of(values, values.length)
      assert(sameValues(Array.tabulate(packed.length)(packed(_)), values), values.toList)
    }
  }

  test("random dense and sparse rows come back unchanged, in the smaller layout") {
    val random = new Random(1)
    for (density <- Seq(0.0, 0.02, 0.5, 1.0); width <- Seq(1, 60)) {
      val builder = new CellsBuilder(width)
      for (count <- Seq(300, 40)) {
        val rows = Seq.fill(count)(
          Array.fill(width)(if (random.nextDouble() < density) random.nextGaussian() else 0.0))
        rows.foreach(row =>
          builder.add(
            if (density > 0.1 && random.nextBoolean()) Vectors.dense(row)
            else Vectors.dense(row).toSparse))
        val cells = builder.result()
        assert(cells.isInstanceOf[Cells.Sparse] == density < 0.1)
        assert(cells.rows == count && rows.indices.forall(i =>
          sameValues(cells.row(i).toArray, rows(i))))
      }
    }
  }

  test("a sample has exactly its size, however the rows are cut into ranges") {
    val random = new Random(2)
    for ((rows, size) <- Seq(10L -> 99, 1000L -> 999, 1000L -> 7, 5000000000000L -> 1000)) {
      val sample = RowSample.upTo(size, rows, seed = 3)
      val all = sample.within(0, rows).toList
      assert(
        all.size == math.min(rows, size.toLong) && all == all.distinct.sorted && all.last < rows)
      val cuts = 0L +: Seq.fill(20)((random.nextDouble() * rows).toLong).sorted :+ rows
      assert(cuts.zip(cuts.tail).flatMap { case (from, until) =>
        sample.within(from, until).toList
      } == all)
    }
  }
}
