package lightgbm_spark.data

/**
 * A hash of `count` numbers in their order, which is the same however they were cut into parts.
 * Checkpoints are found by it, so it must not change.
 */
private[data] final case class Checksum(hash: Long, count: Long) {
  def followedBy(next: Checksum): Checksum = {
    val shift = BigInt(Checksum.Factor).modPow(BigInt(next.count), BigInt(1) << 64).toLong
    Checksum(hash * shift + next.hash, count + next.count)
  }
}

private[data] object Checksum {
  private final val Factor = 0x9e3779b97f4a7c15L

  def step(hash: Long, bits: Long): Long = hash * Factor + mix(bits) + 1
}
