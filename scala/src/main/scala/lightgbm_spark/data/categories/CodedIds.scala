package lightgbm_spark.data.categories

import java.util.Arrays

import lightgbm_spark.data.block._
import lightgbm_spark.model.{CategoryList, Limits}
import lightgbm_spark.plan.DataShape
import lightgbm_spark.util.{VectorEdits, loop}
import org.apache.spark.rdd.RDD

/**
 * Rows in which the large ids of some categorical features are replaced by small codes, as strings
 * are. A split has a bit for every number up to its largest category, so large ids would make huge
 * trees. `ids` has the values of each such feature, in the order of their codes.
 */
private[lightgbm_spark] final case class CodedIds(all: Rows, ids: Map[Int, Vector[Double]])
    extends Rows {
  override def storedCells: Long = all.storedCells

  override def checksum: Long =
    ids.toSeq.sortBy(_._1).foldLeft(all.checksum) { case (hash, (feature, values)) =>
      values.map(java.lang.Double.doubleToLongBits).foldLeft(hash + feature)(Checksum.step)
    }

  override def loaders(onlyCached: Boolean): RDD[() => Seq[Block]] = all.loaders(onlyCached)

  override def coder: Cells => Cells = {
    val tables = ids.map { case (feature, values) => feature -> CodeTable.of(values.zipWithIndex) }
    all.coder.andThen(CodedIds.coded(_, tables))
  }
}

private[lightgbm_spark] object CodedIds {

  /** Features with a value this far from 0 get codes. Below it, a split takes 128 KiB at most. */
  val MinCodedValue: Int = 1 << 20

  /** Returns the largest finite absolute value of each of these features. */
  def magnitudes(rows: Rows, features: Seq[Int]): Map[Int, Double] =
    if (features.isEmpty) Map.empty
    else {
      val columns = features.sorted.toArray
      val ofBlocks = rows.uncoded.map { block =>
        val largest = new Array[Double](columns.length)
        forEachValue(block.cells.selectColumns(columns)) { (at, value) =>
          if (value.abs <= Double.MaxValue) largest(at) = largest(at) max value.abs
        }
        largest
      }
      val none = new Array[Double](columns.length)
      columns.zip(ofBlocks.fold(none)(_.zip(_).map(pair => pair._1 max pair._2))).toMap
    }

  /**
   * Assigns the codes: first to the ids of a warm start, then to new ids, the most frequent first.
   * The ids are counted in a sample that is by default five times as large as the sample for the
   * bins, so an id that it misses would get no bin anyway.
   */
  def of(rows: Rows, shape: DataShape, known: Map[Int, CategoryList]): CodedIds = {
    val features = known.keys.toVector.sorted
    val sample = RowSample.upTo(Limits.MaxStrings, shape.trainingRows, seed = 0)
    val size = sample.size
    val found = sample
      .ofColumns(rows, features.map(at => at to at))
      .mapPartitions(parts => Iterator(byFrequency(parts, size)))
      .collect()
    val ids = features.zip(found).map { case (feature, values) =>
      val earlier = known(feature).values.map(_.asDouble)
      feature -> (earlier ++ values.filterNot(earlier.toSet))
    }
    CodedIds(rows, ids.toMap)
  }

  private def byFrequency(parts: Iterator[SampledRows], rows: Int): Array[Double] = {
    // The cells that sparse rows leave out stay 0.
    val values = new Array[Double](rows)
    var stored = 0
    for (part <- parts) forEachValue(part.cells) { (_, value) =>
      values(stored) = VectorEdits.truncated(value)
      stored += 1
    }
    val finite = values.filter(_.abs <= Double.MaxValue)
    Arrays.sort(finite)
    val starts = Array.range(0, finite.length).filter(at => at == 0 || finite(at) != finite(at - 1))
    val ends = starts.drop(1) :+ finite.length
    Array
      .range(0, starts.length)
      .sortBy(run => starts(run) - ends(run))
      .map(run => finite(starts(run)))
  }

  private def forEachValue(cells: Cells)(use: (Int, Double) => Unit): Unit = cells match {
    case dense: Cells.Dense =>
      val values = new Array[Double](dense.rows)
      loop(dense.width) { column =>
        dense.values.read(column, values)
        loop(values.length)(row => use(column, values(row)))
      }
    case sparse: Cells.Sparse =>
      val values = sparse.stored
      loop(values.length)(at => use(sparse.indices(at), values(at)))
  }

  private def coded(cells: Cells, tables: Map[Int, CodeTable.Table]): Cells = {
    val changes = tables.map { case (feature, table) =>
      feature -> { (values: Array[Double]) =>
        loop(values.length)(row => values(row) = VectorEdits.truncated(values(row)))
        CodeTable.encode(values, table)
      }
    }
    cells match {
      case dense: Cells.Dense => new Cells.Dense(dense.values.changed(changes))
      case _ =>
        val rows = Array.tabulate(cells.rows)(cells.row)
        val columns = changes.toList.map { case (feature, change) =>
          val values = rows.map(_(feature))
          change(values)
          feature -> values
        }
        val builder = new CellsBuilder(cells.width)
        loop(rows.length) { row =>
          builder.add(
            VectorEdits.updated(rows(row), columns.map { case (at, values) => at -> values(row) }))
        }
        builder.result()
    }
  }
}
