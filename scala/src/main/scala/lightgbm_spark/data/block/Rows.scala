package lightgbm_spark.data.block

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.rdd.RDD

/** Thrown when Spark has lost cached blocks, and recomputing them gave different rows. */
private[lightgbm_spark] final class RowsChanged(finding: String)
    extends RuntimeException(s"$finding when the input was computed again.")

private[lightgbm_spark] object RowsChanged {

  /**
   * Whether the failure or one of its causes is a `RowsChanged`. It compares the class name, which
   * is all that a Connect server keeps of an exception from a client's jar.
   */
  def caused(failure: Throwable): Boolean =
    ExceptionUtils.getThrowables(failure).exists(_.toString.contains(classOf[RowsChanged].getName))
}

/** The rows that trees are grown from: the whole input, or one batch of it. */
private[lightgbm_spark] trait Rows {

  /** The blocks, with global row indices. A task throws [[RowsChanged]] if its rows differ. */
  final def uncoded: RDD[Block] = loaders(onlyCached = false).flatMap(_())

  /**
   * Returns the same blocks as functions that make them, which a task can call on several threads.
   * With `onlyCached`, a task fails in place of computing lost blocks again.
   */
  def loaders(onlyCached: Boolean): RDD[() => Seq[Block]]

  /** Replaces strings and large ids by their codes. Any task or thread may call the function. */
  def coder: Cells => Cells

  final def blocks: RDD[Block] = {
    val code = coder
    uncoded.map(block => block.copy(cells = code(block.cells)))
  }

  def storedCells: Long

  /**
   * A hash of all rows in their order, which does not depend on the partitioning. Only a fit with a
   * `checkpointPath` has it.
   */
  def checksum: Long
}
