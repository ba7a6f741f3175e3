package lightgbm_spark.data.categories

import java.util.Arrays
import java.util.concurrent.locks.ReentrantLock

import lightgbm_spark.data.categories.StringCounts.hashOf
import lightgbm_spark.model.{Collation, Limits}
import lightgbm_spark.util.{loop, refuse}
import org.apache.spark.SparkEnv

/**
 * Builds and applies the table from a string feature's hashes to its codes. The table is plain
 * arrays, since Spark reads results and broadcasts with a class loader that may lack our classes.
 */
private[data] object StringCodes {

  /** The hashes in rising order, and the code of each. */
  type Table = (Array[Double], Array[Int])

  private val heap = Runtime.getRuntime.maxMemory
  private val oneLargeAtATime = new ReentrantLock

  /**
   * Builds a feature's table in a task. The strings of a warm start keep their codes. New ones
   * follow, the most frequent first, since a split's bitset is as long as its largest code.
   */
  def of(
      pieces: Iterator[StringCounts.Piece],
      known: Array[String],
      collation: Collation,
      column: String): Table =
    try {
      val values = new StringCounts
      val entryOfCode = known.map(values.add(_, 0))
      for (piece <- pieces) {
        loop(piece.counts.length)(at => values.add(piece.text(at), piece.counts(at)))
        requireRoom(values, column)
      }
      // Strings that are equal under the collation form a group, which gets one code.
      val groups = if (collation.isBinary) values else new StringCounts
      val groupOf = Array.tabulate(values.size) { entry =>
        if (collation.isBinary) entry
        else groups.add(collation.key(values.text(entry)), values.count(entry))
      }
      val codes = Array.fill(groups.size)(-1)
      known.indices.reverse.foreach(code => codes(groupOf(entryOfCode(code))) = code)
      // A group with a count of 0 occurs only in validation rows, and gets no code.
      val fresh = Array.range(0, groups.size).filter(at => codes(at) < 0 && groups.count(at) > 0)
      val ordered = fresh.sortWith { (a, b) =>
        groups.count(a) > groups.count(b) ||
        groups.count(a) == groups.count(b) && groups.text(a) < groups.text(b)
      }
      loop(ordered.length)(rank => codes(ordered(rank)) = known.length + rank)
      table(values, groupOf.map(codes), column)
    } finally while (oneLargeAtATime.isHeldByCurrentThread) oneLargeAtATime.unlock()

  private def requireRoom(values: StringCounts, column: String): Unit = {
    if (values.size > Limits.MaxStrings)
      refuse(
        s"""Column "$column" has more than ${Limits.MaxStrings} different strings. Leave """ +
          "it out, or group its rare values.")
    if (values.bytes > heap / 3)
      refuse(
        s"""The different strings of column "$column" take more than a third of the heap, which """ +
          s"has ${heap >> 20} MiB. Raise spark." +
          s"${if (SparkEnv.get.executorId == "driver") "driver" else "executor"}.memory.")
    if (values.bytes > heap / 64) oneLargeAtATime.lockInterruptibly()
  }

  private def table(values: StringCounts, codes: Array[Int], column: String): Table = {
    val coded = Array.range(0, values.size).filter(codes(_) >= 0)
    val hashes = coded.map(entry => hashOf(values.text(entry)))
    val sorted = hashes.clone()
    Arrays.sort(sorted)
    for (twice <- (1 until sorted.length).find(at => sorted(at) == sorted(at - 1))) {
      val alike = coded.indices.filter(hashes(_) == sorted(twice)).map(at => values.text(coded(at)))
      refuse(
        s"""Column "$column" has strings with one hash: ${alike.mkString(" and ")}. Change one.""")
    }
    val inOrder = new Array[Int](sorted.length)
    loop(coded.length)(at => inOrder(Arrays.binarySearch(sorted, hashes(at))) = codes(coded(at)))
    (sorted, inOrder)
  }

  /** Replaces each value by its code, or by NaN if it has none. */
  def encode(values: Array[Double], table: Table): Unit = {
    val (keys, codes) = table
    loop(values.length) { row =>
      val at = Arrays.binarySearch(keys, values(row))
      values(row) = if (at < 0) Double.NaN else codes(at).toDouble
    }
  }
}
