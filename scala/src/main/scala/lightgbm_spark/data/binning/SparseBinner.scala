package lightgbm_spark.data.binning

import lightgbm_spark.data.block.Cells
import lightgbm_spark.util.loop

/**
 * Bins the cells of sparse rows. Each cell belongs to another feature than the one before it. So
 * the bounds of all numeric features are kept in one array, which the processor's cache can hold.
 */
private[binning] final class SparseBinner(features: Array[FeatureBins]) {
  private val (starts, bounds) = {
    val ofFeatures = features.map {
      case numeric: FeatureBins.Numeric => numeric.upperBounds
      case _ => Array.emptyDoubleArray
    }
    (ofFeatures.scanLeft(0)(_ + _.length), ofFeatures.flatten)
  }

  def binsOf(cells: Cells.Sparse): Array[Int] = {
    val values = cells.stored
    val bins = new Array[Int](values.length)
    loop(bins.length) { at =>
      val column = cells.indices(at)
      val count = starts(column + 1) - starts(column)
      bins(at) =
        if (count == 0 || values(at).isNaN) features(column).binOf(values(at))
        else FeatureBins.search(bounds, starts(column), count, values(at))
    }
    bins
  }
}
