package lightgbm_spark

import org.apache.spark.sql.{Column, functions}

package object data {

  /** The column of exactly this name, whatever dots it has. */
  private[lightgbm_spark] def quoted(name: String): Column =
    functions.col("`" + name.replace("`", "``") + "`")

  /** `(0 until count).foreach(body)` for the cells of a block, inlined by the compiler. */
  @inline private[lightgbm_spark] final def loop(count: Int)(body: Int => Unit): Unit =
    loop(0, count)(body)

  @inline private[lightgbm_spark] final def loop(from: Int, until: Int)(body: Int => Unit): Unit = {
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
