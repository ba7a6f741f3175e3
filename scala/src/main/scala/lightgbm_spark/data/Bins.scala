package lightgbm_spark.data

import java.nio.charset.StandardCharsets.US_ASCII
import java.nio.{ByteBuffer, ByteOrder}

/** The bins of all features, read from what `LGBM_DatasetSerializeReferenceToBinary` wrote. */
private[lightgbm_spark] final class Bins(val reference: Array[Byte]) extends Serializable {
  @transient lazy val features: Array[FeatureBins] = new Bins.Reader(reference).features()

  def applyTo(block: Block): Block = {
    val bins = features
    block.copy(cells = block.cells.map((column, value) => bins(column).binOf(value).toDouble))
  }
}

private object Bins {
  private val Token = "______LightGBM_Binary_Serialized_Token______\n"
  private val Version = "v1"
  private val MissingIsNaN = 2
  private val IsCategorical = 1

  /** Every field and every array starts at a multiple of eight bytes, but for a list of categories. */
  private final class Reader(bytes: Array[Byte]) {
    private val buffer = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)
    private var at = 0

    def features(): Array[FeatureBins] = {
      if (text(Token.length) != Token || text(Version.length) != Version) {
        throw new IllegalStateException(
          "This LightGBM library writes its bins in an unknown format.")
      }
      val headerSize = int()
      val groupsStart = at + headerSize
      skipFields(1) // rows
      val (used, total) = (int(), int())
      skipFields(7) // the label's index and six settings
      take(4 * total) // the inner index of each feature
      val groups = int()
      val featureOfInner = ints(used).iterator

      val result = Array.fill[FeatureBins](total)(FeatureBins.Unused)
      at = groupsStart
      loop(groups) { _ =>
        skipFields(4) // the group's size and three flags
        loop(int())(_ => result(featureOfInner.next()) = feature())
      }
      result
    }

    private def feature(): FeatureBins = {
      val (count, hasNaNs) = (int(), int() == MissingIsNaN)
      skipFields(2) // is trivial, sparse rate
      val isCategorical = int() == IsCategorical
      skipFields(3) // least value, greatest value, bin of zero
      val mostFrequent = int()
      val start = at
      at += count * (if (isCategorical) 4 else 8)
      if (isCategorical) {
        new FeatureBins.Categorical(
          Array.tabulate(count)(i => buffer.getInt(start + 4 * i)),
          hasNaNs,
          mostFrequent)
      } else {
        val bounds =
          Array.tabulate(if (hasNaNs) count - 1 else count)(i => buffer.getDouble(start + 8 * i))
        new FeatureBins.Numeric(bounds, hasNaNs, mostFrequent)
      }
    }

    private def take(length: Int): Int = {
      val start = at
      at += (length + 7) / 8 * 8
      start
    }

    private def skipFields(count: Int): Unit = at += 8 * count
    private def int(): Int = buffer.getInt(take(4))
    private def text(length: Int): String = new String(bytes, take(length), length, US_ASCII)

    private def ints(count: Int): Array[Int] = {
      val start = take(4 * count)
      Array.tabulate(count)(i => buffer.getInt(start + 4 * i))
    }
  }
}
