package lightgbm_spark

package object data {

  /** `(0 until count).foreach(body)` for the cells of a block, with no boxing. */
  private[lightgbm_spark] def loop(count: Int)(body: Int => Unit): Unit = loop(0, count)(body)

  private[lightgbm_spark] def loop(from: Int, until: Int)(body: Int => Unit): Unit = {
    var i = from
    while (i < until) {
      body(i)
      i += 1
    }
  }

  /** SplitMix64's finaliser: every bit of the input reaches every bit of the output. */
  private[data] def mix(value: Long): Long = {
    val a = (value ^ value >>> 30) * 0xbf58476d1ce4e5b9L
    val b = (a ^ a >>> 27) * 0x94d049bb133111ebL
    b ^ b >>> 31
  }
}
