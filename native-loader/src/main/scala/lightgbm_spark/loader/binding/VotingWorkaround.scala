package lightgbm_spark.loader.binding

import java.nio.{ByteBuffer, ByteOrder}

/**
 * Works around a bug in LightGBM's voting learner by counting the votes in its place.
 *
 * A worker builds no histogram for a feature that could not split the parent on its own rows. If
 * that feature is elected, LightGBM adds up whatever the buffer held, and the model is ruined. So
 * LightGBM is told to vote for all the `features` that it has kept, which shows those that a worker
 * lacks. Of the others, all but the `topK` best are struck out before LightGBM sees the result.
 */
private[lightgbm_spark] final class VotingWorkaround(features: Set[Int], topK: Int) {
  // A vote is LightGBM's LightSplitInfo: a feature or -1, its gain, and the rows of its two sides.
  // A worker sends one for the smaller leaf and one for the larger in turn.
  private val VoteBytes = 24

  def size: Int = features.size

  /** Whether the buffer holds votes. Other collectives can have this size, but not the content. */
  private[loader] def isVoteIn(gathered: ByteBuffer, workers: Int): Boolean =
    gathered.remaining == 2L * VoteBytes * size * workers && Seq(0, 1).forall { leaf =>
      votes(gathered, leaf).grouped(size).forall { own =>
        val (named, blank) = own.partition(_.feature != -1)
        blank.forall(_.gain.isNegInfinity) && named.forall(vote => features(vote.feature)) &&
        named.map(_.feature).distinct.size == named.size
      }
    }

  private[loader] def count(gathered: ByteBuffer, workers: Int): Unit = for (leaf <- Seq(0, 1)) {
    val all = votes(gathered, leaf)
    val ranked = all.groupBy(_.feature).toSeq.collect {
      case (feature, cast) if feature != -1 && cast.size == workers =>
        val weights = cast.filter(_.gain > Double.NegativeInfinity).map(_.weight)
        feature -> weights.foldLeft(Double.MinValue)(_ max _)
    }
    val elected = ranked.sortBy(_._1).sortWith(_._2 > _._2).take(topK).map(_._1).toSet
    all.filterNot(vote => elected(vote.feature)).foreach(_.discard())
  }

  /** Cancels all votes after a failure. Zeros would elect column 0, which LightGBM may lack. */
  private[loader] def discardAll(gathered: ByteBuffer): Unit =
    Seq(0, 1).flatMap(votes(gathered, _)).foreach(_.discard())

  private def votes(gathered: ByteBuffer, leaf: Int): Seq[Vote] = {
    val bytes = gathered.duplicate().order(ByteOrder.nativeOrder)
    (leaf * VoteBytes until bytes.remaining by 2 * VoteBytes).map(new Vote(bytes, _))
  }

  private final class Vote(bytes: ByteBuffer, at: Int) {
    val feature: Int = bytes.getInt(at)
    def gain: Double = bytes.getDouble(at + 8)
    def weight: Double = gain * (bytes.getInt(at + 16).toDouble + bytes.getInt(at + 20))
    def discard(): Unit = bytes.putInt(at, -1)
  }
}
