package lightgbm_spark.metrics

import java.util.Arrays

import lightgbm_spark.loader.binding.Communicator
import lightgbm_spark.util.{loop, when}

/** The weight of the positive and of the negative rows at each distinct score, in rising order. */
private[metrics] final class RocCurve private (
    private val scores: Array[Double],
    private val positive: Array[Double],
    private val negative: Array[Double]) {

  /** Redistributes the curve, so that each worker has one range of scores, from all rows. */
  def sortedOver(communicator: Communicator): RocCurve = {
    val sample = Array.tabulate(RocCurve.Samples min scores.length) { n =>
      scores((n.toLong * scores.length / (RocCurve.Samples min scores.length)).toInt)
    }
    val all = Array.concat(communicator.allGather(sample): _*)
    Arrays.sort(all)
    def startOf(rank: Int) =
      if (rank == 0 || all.isEmpty) 0
      else if (rank == communicator.size) scores.length
      else {
        val at =
          Arrays.binarySearch(scores, all((rank.toLong * all.length / communicator.size).toInt))
        if (at >= 0) at else -at - 1
      }
    val parts = communicator.allToAll { rank =>
      Array.concat(
        Seq(scores, positive, negative).map(_.slice(startOf(rank), startOf(rank + 1))): _*)
    }
    def third(n: Int) = Array.concat(
      parts.map(part => part.slice(n * (part.length / 3), (n + 1) * (part.length / 3))): _*)
    val (positives, negatives) = (third(1), third(2))
    RocCurve.of(third(0), positives(_), negatives(_))
  }

  /** Returns the AUC, or None if a class is absent. This and the next need `sortedOver` first. */
  def area(communicator: Communicator): Option[Double] = {
    val (sum, positives, negatives) =
      descend(communicator)((at, above, _) => negative(at) * (above + positive(at) / 2))
    when(positives > 0 && negatives > 0)(sum / (positives * negatives))
  }

  def averagePrecision(communicator: Communicator): Option[Double] = {
    val (sum, positives, negatives) = descend(communicator) {
      (at, positivesAbove, negativesAbove) =>
        val hits = positivesAbove + positive(at)
        if (positive(at) == 0) 0 else positive(at) * hits / (hits + negativesAbove + negative(at))
    }
    when(positives > 0 && negatives > 0)(sum / positives)
  }

  /** Sums `term(index, positives above, negatives above)`. Also returns both total weights. */
  private def descend(communicator: Communicator)(
      term: (Int, Double, Double) => Double): (Double, Double, Double) = {
    val totals = communicator.allGather(Array(positive.sum, negative.sum))
    var positives = totals.drop(communicator.rank + 1).map(_(0)).sum
    var negatives = totals.drop(communicator.rank + 1).map(_(1)).sum
    var sum = 0.0
    for (at <- scores.indices.reverse) {
      sum += term(at, positives, negatives)
      positives += positive(at)
      negatives += negative(at)
    }
    (communicator.sum(Array(sum))(0), totals.map(_(0)).sum, totals.map(_(1)).sum)
  }
}

private[metrics] object RocCurve {
  private val Samples = 64

  def of(scores: Array[Double], positive: Int => Double, negative: Int => Double): RocCurve = {
    // Adding 0 turns -0 into 0. A binary search would otherwise tell the two apart.
    val sorted = new Array[Double](scores.length)
    loop(scores.length)(row => sorted(row) = scores(row) + 0.0)
    Arrays.sort(sorted)
    var count = 0
    loop(sorted.length) { at =>
      if (count == 0 || sorted(at).compare(sorted(count - 1)) != 0) {
        sorted(count) = sorted(at)
        count += 1
      }
    }
    val curve = new RocCurve(Arrays.copyOf(sorted, count), new Array(count), new Array(count))
    loop(scores.length) { row =>
      val at = Arrays.binarySearch(curve.scores, scores(row) + 0.0)
      curve.positive(at) += positive(row)
      curve.negative(at) += negative(row)
    }
    curve
  }
}
