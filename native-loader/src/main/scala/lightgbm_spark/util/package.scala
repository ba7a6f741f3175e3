package lightgbm_spark

import org.slf4j.{Logger, LoggerFactory}

package object util {
  private[lightgbm_spark] def log: Logger = LoggerFactory.getLogger("lightgbm_spark")

  /** Rejects a user's input. PySpark shows this exception's message alone, without a trace. */
  private[lightgbm_spark] def refuse(message: String): Nothing =
    throw new IllegalArgumentException(message)

  /** Lists the first 40 names, for an error message. */
  private[lightgbm_spark] def listed(names: Iterable[Any]): String = {
    val first = names.take(41).toList
    first.take(40).mkString("", ", ", if (first.size > 40) ", ..." else "")
  }

  /** This is `Option.when`, which Scala 2.12 lacks. */
  private[lightgbm_spark] def when[A](condition: Boolean)(value: => A): Option[A] =
    if (condition) Some(value) else None

  /** This is `Using.resource`, which Scala 2.12 lacks. It throws the first failure. */
  private[lightgbm_spark] def closing[R <: AutoCloseable, A](resource: R)(body: R => A): A = {
    val result =
      try body(resource)
      catch {
        case first: Throwable =>
          try resource.close()
          catch { case second: Throwable if second ne first => first.addSuppressed(second) }
          throw first
      }
    resource.close()
    result
  }

  /** Does what `(0 until count).foreach(body)` does, but the compiler inlines it. */
  @inline private[lightgbm_spark] final def loop(count: Int)(body: Int => Unit): Unit =
    loop(0, count)(body)

  @inline private[lightgbm_spark] final def loop(from: Int, until: Int)(body: Int => Unit): Unit = {
    var i = from
    while (i < until) {
      body(i)
      i += 1
    }
  }

  /** Does what `values.map(_.toInt)` does, without boxing each value. */
  private[lightgbm_spark] def toInts(values: Array[Double]): Array[Int] = {
    val ints = new Array[Int](values.length)
    loop(ints.length)(at => ints(at) = values(at).toInt)
    ints
  }

  /** Hashes with SplitMix64's finaliser, so that each input bit affects each output bit. */
  private[lightgbm_spark] def mix(value: Long): Long = {
    val a = (value ^ value >>> 30) * 0xbf58476d1ce4e5b9L
    val b = (a ^ a >>> 27) * 0x94d049bb133111ebL
    b ^ b >>> 31
  }
}
