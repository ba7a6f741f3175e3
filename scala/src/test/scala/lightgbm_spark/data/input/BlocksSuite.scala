package lightgbm_spark.data.input

import scala.util.Random

import lightgbm_spark.data.block.{Block, Cells, CellsBuilder, RowSample, Values}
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
      assert(sameValues(Array.tabulate(packed.rows)(packed(0, _)), values), values.toList)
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
        val none = Array.emptyFloatArray
        val cells =
          Block.unpack(Block(false, 0, builder.result(), none, none, Array(), Array()).pack).cells
        assert(cells.isInstanceOf[Cells.Sparse] == density < 0.1)
        assert(cells.rows == count && rows.indices.forall(i =>
          sameValues(cells.row(i).toArray, rows(i))))
      }
    }
  }

  test("columns of all forms come back unchanged from a packed block, whole or in part") {
    val random = new Random(3)
    val forms = Seq[() => Double](
      () => random.nextInt(200) - 100.0,
      () => random.nextInt(60000).toDouble,
      () => random.nextFloat().toDouble,
      () => random.nextDouble())
    for (_ <- 1 to 100) {
      val columns = Array.fill(1 + random.nextInt(20))(forms(random.nextInt(4)))
      val rows = Array.fill(1 + random.nextInt(30))(columns.map(_()))
      val builder = new CellsBuilder(columns.length)
      rows.foreach(row => builder.add(Vectors.dense(row)))
      val all = rows.indices.toArray
      val whole = Block(
        true,
        0,
        builder.result(),
        all.map(_.toFloat),
        all.map(2f * _),
        all.map(3.0 * _),
        all.map(4L * _))
      val taken = rows.indices.filter(at => at == 0 || random.nextBoolean()).toArray
      val kept = columns.indices.filter(_ => random.nextBoolean()).toArray
      val part = Block.unpack(whole.pack).selectRows(taken, 1L << 40)
      val block = Block.unpack(part.copy(cells = part.cells.selectColumns(kept)).pack)
      assert(block.isValidation && block.start == 1L << 40 && block.rows == taken.length)
      for ((row, at) <- taken.zipWithIndex) {
        assert(sameValues(block.cells.row(at).toArray, kept.map(rows(row))))
        assert(
          (block.labels(at), block.weights(at), block.initScores(at), block.queries(at)) == ((
            row,
            2 * row,
            3 * row,
            4 * row)))
      }
    }
  }

  test("small values take half a byte in a shuffle, among columns of any other form") {
    val random = new Random(4)
    val none = Array.emptyFloatArray
    for (rows <- Seq(1, 127, 128, 1000, 4097); others <- Seq(0, 1, 30)) {
      val spans = random.shuffle(Seq.fill(30)(16) ++ Seq.fill(others)(17 + random.nextInt(999)))
      val columns = spans.map(span => Array.fill(rows)(random.nextInt(span).toDouble))
      val builder = new Values.Builder(rows, columns.size)
      columns.foreach(column => builder.add(column))
      val packed =
        Block(
          false,
          0,
          new Cells.Dense(builder.result),
          none,
          none,
          Array(),
          Array()).packForShuffle
      if (rows >= 1000 && others <= 1) assert(packed.length < 0.6 * builder.result.byteCount)
      val cells = Block.unpack(Block.unpack(packed).packForShuffle).cells
      assert((0 until rows).forall(row => cells.row(row).toArray.toList == columns.map(_(row))))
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
