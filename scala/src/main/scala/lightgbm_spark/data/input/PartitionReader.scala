package lightgbm_spark.data.input

import java.lang.Double.doubleToLongBits

import lightgbm_spark.config.LabelRule
import lightgbm_spark.data.block.{Block, Checksum}
import lightgbm_spark.data.categories.StringCounts
import lightgbm_spark.model.Limits
import lightgbm_spark.plan.{Features, InputColumns}
import lightgbm_spark.util.loop
import org.apache.spark.ml.linalg.{DenseVector, Vector}

/**
 * Validates the rows of one partition and packs them into blocks. The output also has pieces of
 * [[StringCounts]] between the blocks, and ends with a [[PartitionSummary]].
 *
 * @param hasSynonyms for each string feature, whether its collation can equate different strings
 */
private[data] final class PartitionReader(
    columns: InputColumns,
    labels: LabelRule,
    scoresAreVectors: Boolean,
    hasSynonyms: IndexedSeq[Boolean]) {
  import PartitionReader.{BadRow, sizeMismatch}

  private val strings = columns.features.strings.toArray
  private val vocabulary = new StringCounts.OfPartition(strings.length)
  private var builders = Array.empty[BlockBuilder]
  private var width = 0
  private var initScores = 0
  private var maxLabel = 0.0
  private var storedCells = 0L
  private var lastQuery = Option.empty[Long]
  private var checksum = Checksum(0, 0)
  private var error = Option.empty[String]

  def read(rows: Iterator[InputRow]): Iterator[Array[Byte]] = {
    val full = Iterator.continually(nextFullBlock(rows)).takeWhile(_.nonEmpty).map(_.get)
    def rest = builders.iterator.filterNot(_.isEmpty || error.nonEmpty).map(_.result())
    (full ++ rest).flatMap(block => Iterator(block.pack) ++ vocabulary.piecesIfFull()) ++
      vocabulary.pieces() ++ Iterator(summary.pack)
  }

  private def summary: PartitionSummary = {
    def stats(kind: Int) = builders.lift(kind).fold(RowStats.Empty)(_.stats)
    PartitionSummary(stats(0), stats(1), width, initScores, maxLabel, storedCells, checksum, error)
  }

  private def nextFullBlock(rows: Iterator[InputRow]): Option[Block] = {
    var block = Option.empty[Block]
    try
      while (block.isEmpty && rows.hasNext) {
        val builder = add(rows.next())
        if (builder.isFull) block = Some(builder.result())
      }
    catch { case bad: BadRow => error = Some(bad.getMessage) }
    block
  }

  private def add(row: InputRow): BlockBuilder = {
    def present(field: Int, name: String): Int =
      if (row.fields.isNull(field)) throw new BadRow(s"""Column "$name" holds a null.""") else field

    val isValidation =
      columns.validation.exists { name =>
        val flag = row.fields.double(present(InputFrame.Validation, name))
        if (flag.isNaN) throw badValue(name, flag, "an indicator must be true or false")
        else flag != 0
      }
    val features = row.sliced.getOrElse(new RowCells.OfVector(columns.features match {
      case Features.InVector(name) => row.fields.vector(present(InputFrame.Features, name))
      case Features.InArray(name) => row.fields.array(present(InputFrame.Features, name))
      case _: Features.InColumns =>
        if (strings.isEmpty) new DenseVector(row.numbers) else withStrings(row)
    }))
    // A validation row adds no category, but its string may be another spelling of one.
    loop(strings.length) { at =>
      if (!isValidation || hasSynonyms(at))
        row.string(at).foreach(vocabulary.add(at, _, if (isValidation) 0 else 1))
    }
    if (builders.isEmpty) start(features.width)
    if (features.width != width)
      throw new BadRow(sizeMismatch(columns.features.name, width, features.width))
    val label = row.fields.double(present(InputFrame.Label, columns.label))
    if (!labels.allows(label))
      throw badValue(columns.label, label, s"a label must be ${labels.expected}")

    val builder = builders(if (isValidation) 1 else 0)
    builder.add(features, label.toFloat)
    maxLabel = math.max(maxLabel, label)
    storedCells += features.stored
    checksum = checksum.followedBy(features.checksum)
    fold(doubleToLongBits(label) + (if (isValidation) 1 else 0))

    columns.weight.foreach { name =>
      val weight = row.fields.double(present(InputFrame.Weight, name))
      if (!(weight >= 0 && weight <= 1e38))
        throw badValue(name, weight, "a weight must be from 0 to 1e38")
      builder.addWeight(weight.toFloat)
      fold(doubleToLongBits(weight))
    }
    columns.initScore.foreach { name =>
      val field = present(InputFrame.InitScore, name)
      if (scoresAreVectors) addScores(builder, name, row.fields.vector(field).toArray)
      else addScores(builder, name, Array(row.fields.double(field)))
    }
    columns.query.foreach { name =>
      val query = row.fields.long(present(InputFrame.Query, name))
      builder.addQuery(query)
      // Only the query boundaries are hashed, because the ids depend on the partitioning.
      fold(if (lastQuery.contains(query)) 0L else 1L)
      if (!lastQuery.contains(query)) lastQuery = Some(query)
    }
    builder
  }

  private def withStrings(row: InputRow): Vector = {
    val numbers = row.numbers
    val all = new Array[Double](numbers.length + strings.length)
    var passed = 0
    loop(all.length) { at =>
      if (passed == strings.length || strings(passed) != at) all(at) = numbers(at - passed)
      else {
        all(at) = row.hashOfString(passed)
        passed += 1
      }
    }
    new DenseVector(all)
  }

  private def start(size: Int): Unit = {
    if (size < 1 || size > Limits.MaxFeatures)
      throw new BadRow(
        s"""Column "${columns.features.name}" holds a vector of size $size; a fit takes 1 to """ +
          s"${Limits.MaxFeatures} features.")
    width = size
    builders = Array(false, true).map(new BlockBuilder(_, width))
  }

  private def addScores(builder: BlockBuilder, name: String, scores: Array[Double]): Unit = {
    if (scores.isEmpty) throw new BadRow(s"""Column "$name" holds an empty vector.""")
    if (initScores == 0) initScores = scores.length
    if (scores.length != initScores) throw new BadRow(sizeMismatch(name, initScores, scores.length))
    loop(initScores) { k =>
      if (scores(k).isNaN || scores(k).isInfinite)
        throw badValue(name, scores(k), "a score must be finite")
      builder.addInitScore(scores(k))
      fold(doubleToLongBits(scores(k)))
    }
  }

  private def badValue(column: String, value: Double, rule: String) =
    new BadRow(s"""Column "$column" holds $value, but $rule.""")

  private def fold(bits: Long): Unit = checksum = checksum.followedBy(bits)
}

private[data] object PartitionReader {
  private final class BadRow(message: String) extends RuntimeException(message)

  def sizeMismatch(column: String, first: Int, other: Int): String =
    s"""Column "$column" holds vectors of size $first and of size $other."""
}
