package lightgbm_spark.data

import java.nio.charset.StandardCharsets.UTF_8
import java.util.Arrays.binarySearch

import scala.collection.mutable

import lightgbm_spark.plan.refuse

/**
 * How often each value of the string features occurs in training rows.
 *
 * The input is read once, before any code is known. So a raw block has a hash in place of each
 * string, which is replaced by the code as the block is used.
 */
private[data] final class Vocabulary(features: Int) {
  import Vocabulary.hashOf

  private val counts = Array.fill(features)(mutable.HashMap.empty[String, Long])

  /** Beyond the limit it takes no new value, and `categories` refuses. */
  def count(feature: Int, value: String, times: Long): Unit = {
    val own = counts(feature)
    val before = own.getOrElse(value, 0L)
    if (before > 0 || own.size <= Categories.Most) own(value) = before + times
  }

  def add(other: Vocabulary): Vocabulary = {
    for (feature <- 0 until features; (value, times) <- other.counts(feature))
      count(feature, value, times)
    this
  }

  /**
   * New values follow the earlier ones, the commonest first: a split's set of categories is as long
   * as its largest code.
   */
  def categories(names: Seq[String], earlier: Categories): Categories =
    Categories(counts.toVector.zipWithIndex.map { case (own, feature) =>
      val known = earlier.lists.lift(feature).getOrElse(Vector.empty)
      val all = known ++ (own.toMap -- known).toVector
        .sortBy { case (value, times) => (-times, value) }
        .map(_._1)
      val column = s"""Column "${names(feature)}""""
      if (all.size > Categories.Most)
        refuse(
          s"$column has more than ${Categories.Most} different strings. Leave it out, or group its rare values.")
      for (alike <- all.groupBy(hashOf).values.find(_.distinct.size > 1))
        refuse(
          s"$column has strings with one hash: ${alike.mkString(" and ")}. Change one of them.")
      all
    })

  def pack: Array[Byte] = Wire.pack { out =>
    for (own <- counts; entries = own.toArray) {
      val texts = entries.map(_._1.getBytes(UTF_8))
      val joined = texts.flatten
      out.longs(entries.map(_._2))
      out.ints(texts.scanLeft(0)(_ + _.length))
      out.bytes(joined, 0, joined.length)
    }
  }
}

private[data] object Vocabulary {

  /** A whole number that a double holds exactly. Checkpoints are found by it, so it must not change. */
  def hashOf(value: String): Double = {
    var hash = value.length.toLong
    loop(value.length)(at => hash = Checksum.step(mix(hash), value.charAt(at).toLong))
    (mix(hash) >> 10).toDouble
  }

  def unpack(bytes: Array[Byte], features: Int): Vocabulary = {
    val (in, vocabulary) = (new Wire.Reader(bytes), new Vocabulary(features))
    loop(features) { feature =>
      val (times, starts, first) = (in.longs(), in.ints(), in.bytes().start)
      loop(times.length) { at =>
        vocabulary.count(
          feature,
          new String(bytes, first + starts(at), starts(at + 1) - starts(at), UTF_8),
          times(at))
      }
    }
    vocabulary
  }

  /** Turns the hashes in these columns of a block into codes. */
  final class Coder(columns: Seq[Int], categories: Categories) extends Serializable {
    private val tables = columns
      .zip(categories.lists)
      .map { case (column, values) =>
        column -> values.map(hashOf).zipWithIndex.toArray.sortWith(_._1 < _._1).unzip
      }
      .toMap

    def applyTo(block: Block): Block = {
      val changes = tables.map { case (column, (hashes, codes)) =>
        column -> (encode(_: Array[Double], hashes, codes))
      }
      val values = block.cells.asInstanceOf[Cells.Dense].values
      block.copy(cells = new Cells.Dense(values.changed(changes)))
    }

    private def encode(values: Array[Double], hashes: Array[Double], codes: Array[Int]): Unit =
      loop(values.length) { row =>
        val at = binarySearch(hashes, values(row))
        values(row) = if (at < 0) Double.NaN else codes(at).toDouble
      }
  }
}
