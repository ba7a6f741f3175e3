package lightgbm_spark.data.binning

import java.lang.Double.doubleToRawLongBits
import java.util.Arrays

import lightgbm_spark.util.loop

/** The bins of one feature, mapping values exactly as LightGBM's BinMapper does. */
private[lightgbm_spark] sealed trait FeatureBins {
  def count: Int

  /** The bin that LightGBM does not store, and assumes for every cell that was not pushed. */
  def mostFrequent: Int

  /** The fraction of the sample that is not in the most frequent bin. */
  def storedShare: Double

  /** Whether the sample had NaNs, which have a bin of their own. */
  def hasNaNs: Boolean

  def binOf(value: Double): Int

  def binsOf(values: Array[Double], into: Array[Int]): Unit =
    loop(values.length)(at => into(at) = binOf(values(at)))

  /** A lookup table with the bins of the integers -255 to 255. It needs 256 bins or fewer. */
  final lazy val ofBytes: Array[Byte] = {
    val table = new Array[Byte](511)
    loop(table.length)(at => table(at) = binOf(at - 255.0).toByte)
    table
  }

  /** Returns a value that falls into this bin. */
  def valueOf(bin: Int): Double
}

private[lightgbm_spark] object FeatureBins {

  /** Smaller blocks use no lookup tables, since they may have too many columns for one each. */
  final val ManyRows = 100

  /** A feature that cannot be split, and that LightGBM drops. */
  case object Unused extends FeatureBins {
    override def count: Int = 1
    override def mostFrequent: Int = 0
    override def storedShare: Double = 0
    override def hasNaNs: Boolean = false
    override def binOf(value: Double): Int = 0
    override def valueOf(bin: Int): Double = 0.0
  }

  /** The bins of a numeric feature. The last upper bound is infinite; a bin for NaN follows it. */
  final class Numeric(
      private[binning] val upperBounds: Array[Double],
      val hasNaNs: Boolean,
      val mostFrequent: Int,
      val storedShare: Double)
      extends FeatureBins {
    private lazy val grid = new BoundsGrid(upperBounds)

    override def count: Int = upperBounds.length + (if (hasNaNs) 1 else 0)

    override def binOf(value: Double): Int =
      if (value.isNaN && hasNaNs) upperBounds.length
      else search(upperBounds, 0, upperBounds.length, if (value.isNaN) 0 else value)

    /**
     * Runs each step of the binary search for all values at once, using the sign of a difference
     * instead of a branch. That sign is undefined for infinities and NaN, so they are redone last.
     */
    override def binsOf(values: Array[Double], into: Array[Int]): Unit = {
      var length = upperBounds.length
      if (values.length < ManyRows) Arrays.fill(into, 0)
      else {
        val own = grid
        loop(values.length)(at => into(at) = own.start(values(at)))
        length = own.length
      }
      while (length > 1) {
        val half = length >>> 1
        loop(values.length) { at =>
          val gap = upperBounds(into(at) + half - 1) - values(at)
          into(at) += half & (doubleToRawLongBits(gap) >> 63).toInt
        }
        length -= half
      }
      loop(values.length) { at =>
        if (!(math.abs(values(at)) <= Double.MaxValue)) into(at) = binOf(values(at))
      }
    }

    override def valueOf(bin: Int): Double =
      if (bin < upperBounds.length) upperBounds(bin) else Double.NaN
  }

  /** Returns the bin of a value that is not NaN, among the `count` upper bounds from `start` on. */
  private[binning] def search(bounds: Array[Double], start: Int, count: Int, value: Double): Int = {
    var first = start
    var length = count
    while (length > 1) {
      val half = length >>> 1
      first += (if (bounds(first + half - 1) < value) half else 0)
      length -= half
    }
    first - start
  }

  /** Has one category for each bin. Bin 0, listed as -1, takes NaN, negative and rare values. */
  final class Categorical(
      val categories: Array[Int],
      val hasNaNs: Boolean,
      val mostFrequent: Int,
      val storedShare: Double)
      extends FeatureBins {
    private val binsInOrder = {
      val pairs = new Array[Long](categories.length)
      loop(pairs.length)(bin => pairs(bin) = categories(bin).toLong << 32 | bin)
      Arrays.sort(pairs)
      pairs.map(_.toInt)
    }
    private val inOrder = binsInOrder.map(categories(_))

    override def count: Int = categories.length

    override def binOf(value: Double): Int = {
      val at = if (value < Int.MaxValue + 1.0) Arrays.binarySearch(inOrder, value.toInt) else -1
      if (at < 0) 0 else binsInOrder(at)
    }

    override def valueOf(bin: Int): Double = categories(bin).toDouble
  }
}
