package lightgbm_spark.loader.binding

import com.sun.jna.Pointer
import com.sun.jna.ptr.{ByteByReference, IntByReference}

/** A LightGBM Dataset that is filled in ranges of rows, in any order, by one thread. */
private[lightgbm_spark] final class NativeDataset private (
    private[loader] val library: LightGBM,
    private[loader] val handle: Pointer,
    val rows: Int)
    extends AutoCloseable {
  import library.{api, check}

  // Otherwise the range that holds the last row ends the loading, and later ones are dropped.
  check(api.LGBM_DatasetSetWaitForManualFinish(handle, 1))

  /** An empty Dataset with the same bins. Make it before any field of this one is set. */
  def sibling(rows: Int): NativeDataset = {
    val made = library.create(api.LGBM_DatasetCreateByReference(handle, rows.toLong, _))
    new NativeDataset(library, made, rows)
  }

  /** The bins and the storage layout, without any rows. `allow` sees their size first. */
  def reference(allow: Int => Unit = _ => ()): Array[Byte] = {
    val size = new IntByReference
    val buffer = library.create(api.LGBM_DatasetSerializeReferenceToBinary(handle, _, size))
    try {
      allow(size.getValue)
      bytesOf(buffer, size.getValue)
    } finally check(api.LGBM_ByteBufferFree(buffer))
  }

  /** @param values row after row */
  def pushDense(firstRow: Int, count: Int, columns: Int, values: Array[Double]): Unit = {
    requireRange(firstRow, count)
    require(values.length >= count.toLong * columns)
    check(api.LGBM_DatasetPushRows(handle, values, CApi.Float64, count, columns, firstRow))
  }

  def pushSparse(
      firstRow: Int,
      columns: Int,
      rowStarts: Array[Int],
      indices: Array[Int],
      values: Array[Double]): Unit = {
    requireRange(firstRow, rowStarts.length - 1)
    require(indices.length >= rowStarts.last && values.length >= rowStarts.last)
    val (starts, cells) = (rowStarts.length.toLong, rowStarts.last.toLong)
    // format: off
    check(api.LGBM_DatasetPushRowsByCSR(
      handle, rowStarts, CApi.Int32, indices, values, CApi.Float64, starts, cells, columns.toLong,
      firstRow.toLong))
    // format: on
  }

  def setLabels(labels: Array[Float]): Unit = setField("label", labels, CApi.Float32)

  def setWeights(weights: Array[Float]): Unit = setField("weight", weights, CApi.Float32)

  /** @param scores class after class */
  def setInitScores(scores: Array[Double]): Unit = setField("init_score", scores, CApi.Float64)

  def setQuerySizes(sizes: Array[Int]): Unit = setField("group", sizes, CApi.Int32)

  def setFeatureNames(names: Array[String]): Unit =
    check(api.LGBM_DatasetSetFeatureNames(handle, names, names.length))

  /** Ends the loading. A CUDA library copies the fields to the GPU here, so set them first. */
  def finish(): Unit = check(api.LGBM_DatasetMarkFinished(handle))

  override def close(): Unit = check(api.LGBM_DatasetFree(handle))

  /**
   * The C API hands out one byte a call, which for wide data takes a minute. The buffer is a C++
   * object with a table of methods and a vector, so its bytes are read in place if it looks so.
   */
  private def bytesOf(buffer: Pointer, size: Int): Array[Byte] = {
    val (first, end) = (buffer.getLong(8), buffer.getLong(16))
    val byte = new ByteByReference
    if (end - first == size) new Pointer(first).getByteArray(0, size)
    else
      Array.tabulate(size) { index =>
        check(api.LGBM_ByteBufferGetAt(buffer, index, byte))
        byte.getValue
      }
  }

  private def setField(name: String, values: Array[_], valueType: Int): Unit =
    check(api.LGBM_DatasetSetField(handle, name, values, values.length, valueType))

  // LightGBM does not check, and would write past its arrays.
  private def requireRange(first: Int, count: Int): Unit =
    require(first >= 0 && count <= rows - first, s"$count rows from $first do not fit in $rows.")
}

private[lightgbm_spark] object NativeDataset {

  /** Finds bins, and makes room for `rows` rows of the `allRows` that were sampled. */
  def fromSample(
      library: LightGBM,
      sample: ColumnSample,
      rows: Int,
      allRows: Long,
      params: String): NativeDataset = {
    import sample.{counts, rowIndices, values}
    // format: off
    val handle = library.create(library.api.LGBM_DatasetCreateFromSampledColumn(
      values, rowIndices, counts.length, counts, sample.rows, rows, allRows, params, _))
    // format: on
    new NativeDataset(library, handle, rows)
  }

  def fromReference(
      library: LightGBM,
      reference: Array[Byte],
      rows: Int,
      params: String): NativeDataset = {
    // Any class count but 0 allocates initial scores, which turns boost_from_average off.
    // format: off
    val handle = library.create(library.api.LGBM_DatasetCreateFromSerializedReference(
      reference, reference.length, rows.toLong, 0, params, _))
    // format: on
    new NativeDataset(library, handle, rows)
  }
}
