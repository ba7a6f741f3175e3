package lightgbm_spark.training

import scala.collection.immutable.ListMap

/** Seconds by phase, in the order in which the phases began. */
private[training] final class Stopwatch {
  private var totals = Vector.empty[(String, Double)]

  def seconds: ListMap[String, Double] = ListMap(totals: _*)

  def time[A](phase: String)(body: => A): A = {
    val start = System.nanoTime
    try body
    finally add(phase, (System.nanoTime - start) / 1e9)
  }

  def add(phase: String, elapsed: Double): Unit = totals.indexWhere(_._1 == phase) match {
    case -1 => totals :+= phase -> elapsed
    case at => totals = totals.updated(at, phase -> (totals(at)._2 + elapsed))
  }
}
