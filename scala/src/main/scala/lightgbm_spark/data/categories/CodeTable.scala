package lightgbm_spark.data.categories

import lightgbm_spark.util.{loop, mix}

/**
 * A hash table from numbers to their codes. It is a pair of plain arrays, since Spark reads results
 * and broadcasts with a class loader that may lack our classes. An empty slot has the code -1.
 */
private[data] object CodeTable {
  type Table = (Array[Double], Array[Int])

  /** Returns a table with room for this many keys. A small one has more, for fewer collisions. */
  def empty(keys: Int): Table = {
    val slots = keys + (keys / 2 max (3 * keys min 4096)) + 1
    (new Array[Double](slots), Array.fill(slots)(-1))
  }

  def of(codes: Iterable[(Double, Int)]): Table = {
    val table = empty(codes.size)
    for ((key, code) <- codes) put(table, key, code)
    table
  }

  /** Returns false, and changes nothing, if the table has this key already. */
  def put(table: Table, key: Double, code: Int): Boolean = {
    val slot = slotOf(table._1, table._2, key)
    val isNew = table._2(slot) < 0
    if (isNew) {
      table._1(slot) = key
      table._2(slot) = code
    }
    isNew
  }

  /** Returns -1 if the key has no code. */
  def codeOf(table: Table, key: Double): Int = table._2(slotOf(table._1, table._2, key))

  /** Replaces each value by its code, or by NaN if it has none. */
  def encode(values: Array[Double], table: Table): Unit = loop(values.length) { row =>
    val code = codeOf(table, values(row))
    values(row) = if (code < 0) Double.NaN else code.toDouble
  }

  private def slotOf(keys: Array[Double], codes: Array[Int], key: Double): Int = {
    val hash = mix(java.lang.Double.doubleToRawLongBits(key + 0.0)) >>> 32
    var slot = (hash * keys.length >>> 32).toInt
    while (keys(slot) != key && codes(slot) >= 0)
      slot = if (slot == 0) keys.length - 1 else slot - 1
    slot
  }
}
