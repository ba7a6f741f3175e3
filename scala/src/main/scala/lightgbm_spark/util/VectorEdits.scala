package lightgbm_spark.util

import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector, Vectors}

/** Copies of a row with some of its values replaced or moved. A sparse row stays sparse. */
private[lightgbm_spark] object VectorEdits {
  def updated(row: Vector, changes: Seq[(Int, Double)]): Vector = row match {
    case dense: DenseVector =>
      val values = dense.values.clone()
      changes.foreach { case (at, value) => values(at) = value }
      new DenseVector(values)
    case sparse: SparseVector =>
      Vectors.sparse(row.size, (sparse.indices.zip(sparse.values).toMap ++ changes).toSeq)
  }

  /** Moves each value to its position in `targets`, or drops it if that position is -1. */
  def moved(row: Vector, targets: Array[Int], width: Int): Vector = row match {
    case dense: DenseVector =>
      val values = new Array[Double](width)
      loop(targets.length)(at => if (targets(at) >= 0) values(targets(at)) = dense.values(at))
      new DenseVector(values)
    case sparse: SparseVector =>
      Vectors.sparse(width, sparse.indices.map(targets).zip(sparse.values).filter(_._1 >= 0).toSeq)
  }

  /** LightGBM rounds a category towards zero. */
  def truncated(value: Double): Double =
    (if (value < 0) math.ceil(value) else math.floor(value)) + 0.0
}
