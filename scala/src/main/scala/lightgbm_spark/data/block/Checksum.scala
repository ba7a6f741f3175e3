package lightgbm_spark.data.block

import lightgbm_spark.util.mix

/**
 * A hash of a sequence of `count` numbers that does not depend on how the sequence was partitioned.
 * Checkpoints are looked up by this hash, so its formula must not change.
 */
private[data] final case class Checksum(hash: Long, count: Long) {
  def followedBy(next: Checksum): Checksum =
    Checksum(hash * Checksum.shift(next.count) + next.hash, count + next.count)

  def followedBy(bits: Long): Checksum = Checksum(Checksum.step(hash, bits), count + 1)
}

private[data] object Checksum {
  private final val Factor = 0x9e3779b97f4a7c15L

  def step(hash: Long, bits: Long): Long = hash * Factor + mix(bits) + 1

  /** Returns `Factor` to the power of `count`. */
  private def shift(count: Long): Long = {
    var power = 1L
    var square = Factor
    var left = count
    while (left > 0) {
      if ((left & 1) == 1) power *= square
      square *= square
      left >>= 1
    }
    power
  }
}
