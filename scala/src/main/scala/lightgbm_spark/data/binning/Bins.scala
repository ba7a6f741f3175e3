package lightgbm_spark.data.binning

import lightgbm_spark.data.block.{Block, Cells, Values}
import lightgbm_spark.util.loop

/** The bins of all features. `reference` is a LightGBM Dataset, serialized without its rows. */
private[lightgbm_spark] final class Bins(val reference: Array[Byte]) extends Serializable {
  @transient private lazy val parsed = new SerializedReference(reference)
  @transient private lazy val sparseBinner = new SparseBinner(features)

  def features: Array[FeatureBins] = parsed.features

  def usedColumns: Seq[Int] = features.indices.filter(features(_) != FeatureBins.Unused)

  /** Without a feature to split, LightGBM fails at any change of a booster's parameters. */
  def canSplit: Boolean = features.exists(_ != FeatureBins.Unused)

  /** Returns (column, code) for the largest categorical code that has a bin. */
  def largestCategory: Option[(Int, Int)] =
    features.iterator.zipWithIndex
      .collect { case (own: FeatureBins.Categorical, column) => column -> own.categories.max }
      .reduceOption((one, other) => if (other._2 > one._2) other else one)

  /**
   * Returns the reference with every feature marked as sparse, so that a Dataset made from it has
   * all bins but takes no memory until cells are pushed. The features must not be bundled.
   */
  def referenceWithoutCells: Array[Byte] = {
    val marked = reference.clone()
    usedColumns.foreach(column => marked(parsed.sparseFlags(column)) = 1)
    marked
  }

  /** Returns the number of each stored value's bin. */
  def of(cells: Cells.Sparse): Array[Int] = sparseBinner.binsOf(cells)

  /** Replaces each stored value by the number of its bin. */
  def applyTo(block: Block): Block = block.copy(cells = block.cells match {
    case dense: Cells.Dense => new Cells.Dense(Bins.binned(dense.values, features))
    case sparse: Cells.Sparse =>
      val bins = new Values.Builder(sparse.indices.length, 1)
      bins.add(of(sparse))
      new Cells.Sparse(sparse.width, sparse.rowStarts, sparse.indices, bins.result)
  })
}

private[lightgbm_spark] object Bins {

  /** Combines the references that were found for consecutive ranges of columns. */
  def joined(parts: Seq[Array[Byte]]): Bins =
    new Bins(
      if (parts.size == 1) parts.head
      else SerializedReference.joined(parts.map(new SerializedReference(_))))

  private[binning] def binned(values: Values, bins: Array[FeatureBins]): Values = {
    import values.rows
    val builder = new Values.Builder(rows, values.columns)
    val (raw, ints, bytes) = (new Array[Double](rows), new Array[Int](rows), new Array[Byte](rows))
    loop(values.columns) { column =>
      if (rows >= FeatureBins.ManyRows && values.hasBytes(column) && bins(column).count <= 256) {
        values.lookUp(column, bins(column).ofBytes, bytes)
        builder.addUnsigned(bytes)
      } else {
        values.read(column, raw)
        bins(column).binsOf(raw, ints)
        builder.add(ints)
      }
    }
    builder.result
  }
}
