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

  // Without this, pushing the last row would end the loading, and later pushes would be dropped.
  check(api.LGBM_DatasetSetWaitForManualFinish(handle, 1))

  /** Creates an empty Dataset with the same bins. Call it before any field of this one is set. */
  def sibling(rows: Int): NativeDataset = {
    val made = library.create(api.LGBM_DatasetCreateByReference(handle, rows.toLong, _))
    new NativeDataset(library, made, rows)
  }

  /** Serializes the bins and layout, without rows. `allow` gets the size first, and may throw. */
  def reference(allow: Int => Unit = _ => ()): Array[Byte] = {
    val size = new IntByReference
    val buffer = library.create(api.LGBM_DatasetSerializeReferenceToBinary(handle, _, size))
    try {
      allow(size.getValue)
      bytesOf(buffer, size.getValue)
    } finally check(api.LGBM_ByteBufferFree(buffer))
  }

  /** Pushes `count` rows, whose values are laid out row after row. */
  def pushDense(firstRow: Int, count: Int, columns: Int, values: Array[Double]): Unit = {
    requireRange(firstRow, count)
    require(values.length >= count.toLong * columns)
    check(api.LGBM_DatasetPushRows(handle, values, CApi.Float64, count, columns, firstRow))
  }

  /** Pushes all rows at once, as doubles that are laid out row after row. */
  def pushAll(columns: Int, values: OffHeap): Unit =
    check(api.LGBM_DatasetPushRows(handle, values.memory, CApi.Float64, rows, columns, 0))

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

  /**
   * Sets the labels from the array that the Dataset already has for them. JNA would copy them to
   * fresh memory and back, which takes several times as long.
   */
  def setLabels(labels: Array[Float]): Unit = {
    val count = new IntByReference
    val own =
      library.create(api.LGBM_DatasetGetField(handle, "label", count, _, new IntByReference))
    require(count.getValue == labels.length, s"There are ${labels.length} labels for $rows rows.")
    own.write(0, labels, 0, labels.length)
    check(api.LGBM_DatasetSetField(handle, "label", own, labels.length, CApi.Float32))
  }

  def setWeights(weights: Array[Float]): Unit = setField("weight", weights, CApi.Float32)

  /** Sets the initial scores, which are laid out class after class. */
  def setInitScores(scores: Array[Double]): Unit = setField("init_score", scores, CApi.Float64)

  def setQuerySizes(sizes: Array[Int]): Unit = setField("group", sizes, CApi.Int32)

  def setPositions(positions: Array[Int]): Unit = setField("position", positions, CApi.Int32)

  def setFeatureNames(names: Array[String]): Unit =
    check(api.LGBM_DatasetSetFeatureNames(handle, names, names.length))

  /** Ends the loading. A CUDA library copies the fields to the GPU here, so set them first. */
  def finish(): Unit = check(api.LGBM_DatasetMarkFinished(handle))

  override def close(): Unit = check(api.LGBM_DatasetFree(handle))

  /**
   * Copies a native buffer. The C API returns one byte a call, which takes a minute for wide data.
   * So the bytes are read in place if the C++ object looks as expected: a vtable, then a vector.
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

  /** Finds bins from a sample of `allRows` rows, and creates a Dataset with room for `rows`. */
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
