package lightgbm_spark.data.input

import java.lang.Double.doubleToLongBits

import lightgbm_spark.data.block.Checksum
import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, SparseVector, Vector}

/** The features of one input row. */
private[data] sealed trait RowCells {
  def width: Int
  def stored: Int

  /** Hashes each value of a dense row, or each stored index and value of a sparse one. */
  def checksum: Checksum
}

private[data] object RowCells {
  final class OfVector(val vector: Vector) extends RowCells {
    override def width: Int = vector.size
    override def stored: Int = vector.numActives

    override def checksum: Checksum = {
      var hash = 0L
      vector match {
        case dense: DenseVector =>
          loop(width)(at => hash = Checksum.step(hash, doubleToLongBits(dense.values(at))))
          Checksum(hash, width.toLong)
        case sparse: SparseVector =>
          loop(stored)(at => hash = stepSparse(hash, sparse.indices(at), sparse.values(at)))
          Checksum(hash, 2L * stored)
      }
    }
  }

  final class OfSlice(val slice: Slice, val place: Int) extends RowCells {
    override def width: Int = slice.values.columns
    override def stored: Int = slice.stored(place)

    override def checksum: Checksum =
      Checksum(slice.hashes(place), if (stored == width) width.toLong else 2L * stored)
  }

  def stepSparse(hash: Long, index: Int, value: Double): Long =
    Checksum.step(Checksum.step(hash, index.toLong), doubleToLongBits(value))
}
