package lightgbm_spark.loader

/**
 * Has the next CUDA booster of our library that this thread creates record its trees. Its first
 * rounds repeat those of `earlier` in place of growing any. See native/boosting/journal.h.
 */
private[lightgbm_spark] final class Journal(library: LightGBM, earlier: Array[Double])
    extends AutoCloseable {
  library.api.LGBM_SparkSetJournal(if (earlier.isEmpty) null else earlier, earlier.length.toLong)

  def numbers: Array[Double] = {
    val out = new Array[Double](Math.toIntExact(library.api.LGBM_SparkReadJournal(0, null)))
    if (out.nonEmpty) library.api.LGBM_SparkReadJournal(out.length.toLong, out)
    out
  }

  override def close(): Unit = library.api.LGBM_SparkSetJournal(null, -1)
}
