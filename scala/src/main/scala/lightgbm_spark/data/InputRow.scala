package lightgbm_spark.data

import org.apache.spark.ml.linalg.Vector

/** A row of an [[InputFrame]]. It is valid until the next, as are its vectors. */
private[data] trait InputRow {
  def isNull(field: Int): Boolean
  def double(field: Int): Double
  def long(field: Int): Long
  def text(field: Int): String
  def vector(field: Int): Vector

  /** Of doubles, with NaN for a null. */
  def array(field: Int): Vector

  /** The plain features other than strings, with NaN for a null. */
  def numbers: Vector

  /** All features, if they were read by column. They are then not to be had in another way. */
  def sliced: Option[RowCells]

  /** Of the string features, by their own order. */
  final def string(at: Int): Option[String] =
    if (isNull(InputFrame.FirstString + at)) None else Some(text(InputFrame.FirstString + at))

  final def hashOfString(at: Int): Double = string(at).fold(Double.NaN)(StringCounts.hashOf)
}
