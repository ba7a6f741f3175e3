package lightgbm_spark.data.binning

import java.nio.charset.StandardCharsets.US_ASCII
import java.util.Arrays.copyOfRange

import lightgbm_spark.data.block.ByteCodec
import lightgbm_spark.util.{loop, refuse}

/**
 * Parses the output of `LGBM_DatasetSerializeReferenceToBinary`, which describes a Dataset's bins.
 * Every field and array is padded to a multiple of eight bytes, except a list of categories.
 */
private[data] final class SerializedReference(private val bytes: Array[Byte]) {
  import SerializedReference._

  private val buffer = ByteCodec.littleEndian(bytes)
  private var at = 0
  demand(text(Token.length) == Token && text(Version.length) == Version)

  private val sizeField = at
  private val groupsStart = count() + at
  skipFields(1) // rows
  private val (used, total) = (count(), count())
  skipFields(7) // the label's index and six settings
  private val tablesStart = take(4L * total) // the inner index of each feature
  private val groups = count()
  private val featureOfInner = {
    val start = take(4L * used)
    Array.tabulate(used)(inner => buffer.getInt(start + 4 * inner))
  }
  Seq.fill(2)(take(4L * used)) // each feature's group, and its place in it
  private val boundariesStart = take(8L * groups + 8)
  Seq.fill(2)(take(4L * groups)) // each group's first feature, and their number
  private val tablesEnd = at

  val features: Array[FeatureBins] = Array.fill(total)(FeatureBins.Unused)

  /** For each used feature, the byte offset of the flag that says whether its group is sparse. */
  val sparseFlags: Array[Int] = new Array(total)

  locally {
    val inOrder = featureOfInner.iterator
    at = groupsStart
    loop(groups) { _ =>
      skipFields(3) // the group's size and two flags
      val sparseFlag = take(1)
      loop(count()) { _ =>
        val index = if (inOrder.hasNext) inOrder.next() else -1
        demand(index >= 0 && index < total)
        sparseFlags(index) = sparseFlag
        features(index) = feature()
      }
    }
  }

  private def binsOfGroups: Seq[Long] = {
    def boundary(group: Int) = buffer.getLong(boundariesStart + 8 * group)
    Vector.tabulate(groups)(group => boundary(group + 1) - boundary(group))
  }

  private def feature(): FeatureBins = {
    val (count, hasNaNs) = (this.count(), int() == MissingIsNaN)
    skipFields(1) // is trivial
    val storedShare = 1 - buffer.getDouble(take(8))
    val isCategorical = int() == IsCategorical
    skipFields(3) // least value, greatest value, bin of zero
    val mostFrequent = this.count()
    demand(mostFrequent < count && (isCategorical || count > (if (hasNaNs) 1 else 0)))
    val start = takeUnaligned(count * (if (isCategorical) 4L else 8L))
    if (isCategorical) {
      val categories = Array.tabulate(count)(i => buffer.getInt(start + 4 * i))
      new FeatureBins.Categorical(categories, hasNaNs, mostFrequent, storedShare)
    } else {
      val bounds = new Array[Double](if (hasNaNs) count - 1 else count)
      loop(bounds.length)(i => bounds(i) = buffer.getDouble(start + 8 * i))
      new FeatureBins.Numeric(bounds, hasNaNs, mostFrequent, storedShare)
    }
  }

  private def take(length: Long): Int = takeUnaligned((length + 7) / 8 * 8)

  private def takeUnaligned(length: Long): Int = {
    val start = at
    demand(start >= 0 && length <= bytes.length - start)
    at += length.toInt
    start
  }

  private def demand(condition: Boolean): Unit =
    if (!condition) refuse("LightGBM's bins are damaged, or in a format that is not known here.")

  private def count(): Int = {
    val value = int()
    demand(value >= 0)
    value
  }

  private def skipFields(count: Int): Unit = take(8L * count)
  private def int(): Int = buffer.getInt(take(4))
  private def text(length: Int): String = new String(bytes, take(length.toLong), length, US_ASCII)
}

private[data] object SerializedReference {
  private val Token = "______LightGBM_Binary_Serialized_Token______\n"
  private val Version = "v1"
  private val MissingIsNaN = 2
  private val IsCategorical = 1

  /**
   * Returns the reference that LightGBM would write for the columns of all parts together. Each
   * part must have the full width and no bundles, and use only columns after the previous part's.
   */
  def joined(parts: Seq[SerializedReference]): Array[Byte] = {
    val first = parts.head
    val features = parts.flatMap(_.featureOfInner.toSeq).toArray
    val inner = Array.fill(first.total)(-1)
    loop(features.length)(at => inner(features(at)) = at)
    val (each, boundaries) = (features.indices.toArray, parts.flatMap(_.binsOfGroups))
    val tables = Seq(inner, Array(features.length), features, each, each.map(_ => 0)).map(ints) ++
      Seq(longs(boundaries.scanLeft(0L)(_ + _).toArray), ints(each), ints(each.map(_ => 1)))

    val start = ByteCodec.littleEndian(copyOfRange(first.bytes, 0, first.tablesStart))
    val growth = tables.map(_.length).sum - (first.tablesEnd - first.tablesStart)
    start.putLong(first.sizeField, start.getLong(first.sizeField) + growth)
    start.putInt(first.sizeField + 16, features.length)
    val rest = copyOfRange(first.bytes, first.tablesEnd, first.groupsStart) +:
      parts.map(part => copyOfRange(part.bytes, part.groupsStart, part.bytes.length))
    Array.concat((start.array +: tables) ++ rest: _*)
  }

  private def ints(values: Array[Int]): Array[Byte] = {
    val buffer = ByteCodec.littleEndian(new Array[Byte]((values.length + 1) / 2 * 8))
    buffer.asIntBuffer.put(values)
    buffer.array
  }

  private def longs(values: Array[Long]): Array[Byte] = {
    val buffer = ByteCodec.littleEndian(new Array[Byte](8 * values.length))
    buffer.asLongBuffer.put(values)
    buffer.array
  }
}
