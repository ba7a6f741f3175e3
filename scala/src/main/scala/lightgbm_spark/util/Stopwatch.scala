package lightgbm_spark.util

import scala.collection.mutable

/** Adds up the seconds of each phase of a fit, in the order in which the phases began. */
private[lightgbm_spark] final class Stopwatch {
  private val totals = mutable.LinkedHashMap.empty[String, Double]

  def seconds: Seq[(String, Double)] = totals.toList

  def add(phase: String, elapsed: Double): Unit =
    totals(phase) = totals.getOrElse(phase, 0.0) + elapsed

  def time[A](phase: String)(body: => A): A = {
    val start = System.nanoTime
    try body
    finally add(phase, (System.nanoTime - start) / 1e9)
  }
}
