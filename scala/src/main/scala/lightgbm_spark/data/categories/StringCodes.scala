package lightgbm_spark.data.categories

import java.util.concurrent.locks.ReentrantLock

import lightgbm_spark.data.categories.CodeTable.Table
import lightgbm_spark.model.{Collation, Limits}
import lightgbm_spark.util.{loop, refuse}
import org.apache.spark.SparkEnv

/** Builds the table from a string feature's hashes to its codes. */
private[data] object StringCodes {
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
        values.add(piece)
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
      val ordered = groups.byFrequency(fresh)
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
    val table = CodeTable.empty(codes.count(_ >= 0))
    def put(entry: Int): Unit = if (!CodeTable.put(table, values.hash(entry), codes(entry))) {
      val alike = codes.indices.filter(values.hash(_) == values.hash(entry)).map(values.text)
      val listed = alike.sorted.mkString(" and ")
      refuse(s"""Column "$column" has strings with one hash: $listed. Change one.""")
    }
    // The frequent strings go first, so that most rows find theirs in the first slot that they try.
    val frequent = codes.length / 8
    loop(codes.length)(entry => if (codes(entry) >= 0 && codes(entry) < frequent) put(entry))
    loop(codes.length)(entry => if (codes(entry) >= frequent) put(entry))
    table
  }
}
