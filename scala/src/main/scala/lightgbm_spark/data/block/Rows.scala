package lightgbm_spark.data.block

import org.apache.commons.lang3.exception.ExceptionUtils
import org.apache.spark.rdd.RDD

/** Spark lost cached blocks, and computing them again gave other rows. */
private[lightgbm_spark] final class RowsChanged(finding: String)
    extends RuntimeException(s"$finding when the input was computed again.")

private[lightgbm_spark] object RowsChanged {

  /** By its name, which is all that a Connect server keeps of an exception from a client's jar. */
  def caused(failure: Throwable): Boolean =
    ExceptionUtils.getThrowables(failure).exists(_.toString.contains(classOf[RowsChanged].getName))
}

/** The rows from which trees are grown: those of the input, or a batch of them. */
private[lightgbm_spark] trait Rows {

  /** With their global starts. A task fails with [[RowsChanged]] rather than lie. */
  def blocks: RDD[Block]

  def storedCells: Long

  /** Of all rows in their order, whatever the partitioning. */
  def checksum: Long
}
