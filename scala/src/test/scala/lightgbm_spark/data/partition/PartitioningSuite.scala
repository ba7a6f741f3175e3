package lightgbm_spark.data.partition

import scala.util.Random

import lightgbm_spark.data.block.{Block, CellsBuilder}
import lightgbm_spark.plan.DataShape
import lightgbm_spark.util.when
import org.apache.spark.ml.linalg.Vectors
import org.scalatest.funsuite.AnyFunSuite

class PartitioningSuite extends AnyFunSuite {

  /** A row's label, its weight and one of its features are all its number from 1. */
  private def blocks(rows: Int, random: Random): Seq[Block] = {
    val builder = new CellsBuilder(20)
    (1 to rows).flatMap { number =>
      val row = Vectors.sparse(20, Array(number % 20), Array(number.toDouble))
      builder.add(if (random.nextInt(9) == 0) row.toDense else row)
      when(number == rows || random.nextInt(12) == 0) {
        val start = number - builder.rows
        val numbers = Array.range(start + 1, number + 1).map(_.toFloat)
        Block(false, start.toLong, builder.result(), numbers, numbers, Array(), Array())
      }
    }
  }

  test("every row goes whole to one place on one worker, and no place stays empty") {
    val random = new Random(0)
    for (_ <- 1 to 300) {
      val (rows, workers) = (1 + random.nextInt(90), 1 + random.nextInt(7))
      val shape = DataShape(rows.toLong, 0, 20, 1)
      for (partitioning <- Seq(
          Partitioning.RoundRobin(shape, workers),
          Partitioning.Ranges.even(shape, workers))) {
        val placed =
          for ((rank, block) <- blocks(rows, random).flatMap(partitioning.share);
            row <- 0 until block.rows) yield {
            assert(block.cells.row(row)(block.labels(row).toInt % 20) == block.weights(row))
            (rank, block.start + row) -> block.labels(row).toInt
          }
        val places =
          for (rank <- 0 until workers;
            row <- 0 until partitioning.rows(rank, isValidation = false))
            yield (rank, row.toLong)
        assert(placed.map(_._1).sorted == places)
        assert(placed.map(_._2).sorted == (1 to rows))
      }
    }
  }

  test("rows that take turns are not dealt to a worker each") {
    val dealt =
      blocks(4000, new Random(0))
        .flatMap(Partitioning.RoundRobin(DataShape(4000, 0, 20, 1), 2).share)
    val odd = dealt.filter(_._1 == 0).flatMap(_._2.labels.toList).count(_ % 2 == 1)
    assert(odd > 900 && odd < 1100)
  }
}
