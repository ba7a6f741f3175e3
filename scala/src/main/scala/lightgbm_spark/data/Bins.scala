package lightgbm_spark.data

import java.nio.charset.StandardCharsets.US_ASCII
import java.nio.{ByteBuffer, ByteOrder}

/** The bins of all features, read from what `LGBM_DatasetSerializeReferenceToBinary` wrote. */
private[lightgbm_spark] final class Bins(val reference: Array[Byte]) extends Serializable {
  @transient lazy val features: Array[FeatureBins] = new Bins.Reader(reference).features()

  def usedColumns: Seq[Int] = features.indices.filter(features(_) != FeatureBins.Unused)

  /**
   * The reference with every other column marked as sparse. Since those are pushed no cell, a
   * Dataset then has the bins of all columns and the memory of these. It must have no bundles.
   */
  def referenceStoring(columns: Array[Int]): Array[Byte] = {
    val (reader, marked) = (new Bins.Reader(reference), reference.clone())
    reader.features()
    (reader.sparseFlags -- columns).values.foreach(marked(_) = 1)
    marked
  }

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

    /** For each feature that has been read, where its group says whether it is sparse. */
    var sparseFlags = Map.empty[Int, Int]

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
        skipFields(3) // the group's size and two flags
        val sparseFlag = take(1)
        loop(int()) { _ =>
          val index = featureOfInner.next()
          sparseFlags += index -> sparseFlag
          result(index) = feature()
        }
      }
      result
    }

    private def feature(): FeatureBins = {
      val (count, hasNaNs) = (int(), int() == MissingIsNaN)
      skipFields(1) // is trivial
      val storedShare = 1 - buffer.getDouble(take(8))
      val isCategorical = int() == IsCategorical
      skipFields(3) // least value, greatest value, bin of zero
      val mostFrequent = int()
      val start = at
      at += count * (if (isCategorical) 4 else 8)
      if (isCategorical) {
        new FeatureBins.Categorical(
          Array.tabulate(count)(i => buffer.getInt(start + 4 * i)),
          hasNaNs,
          mostFrequent,
          storedShare)
      } else {
        val bounds =
          Array.tabulate(if (hasNaNs) count - 1 else count)(i => buffer.getDouble(start + 8 * i))
        new FeatureBins.Numeric(bounds, hasNaNs, mostFrequent, storedShare)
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
