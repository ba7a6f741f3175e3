package lightgbm_spark.data

import org.apache.spark.ml.linalg.Vector

/** A row of an [[InputFrame]]. It is valid until the next, as is the vector of its `numbers`. */
private[data] trait InputRow {
  def isNull(field: Int): Boolean
  def boolean(field: Int): Boolean
  def double(field: Int): Double
  def long(field: Int): Long
  def vector(field: Int): Vector

  /** The plain features, with NaN for a null. */
  def numbers: Vector
}
