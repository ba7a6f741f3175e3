package lightgbm_spark.data

/** Doubles in the narrowest array that loses nothing of them but the sign of a zero. */
private[lightgbm_spark] sealed trait Values extends Serializable {
  def length: Int
  def apply(index: Int): Double

  final def at(indices: Array[Int]): Values = {
    val values = new Array[Double](indices.length)
    loop(indices.length)(i => values(i) = apply(indices(i)))
    Values.of(values, values.length)
  }
}

private[lightgbm_spark] object Values {

  /** The first `length` values, copied. */
  def of(values: Array[Double], length: Int): Values = {
    var least = Int.MaxValue
    var most = Int.MinValue
    var i = 0
    while (i < length && values(i).toInt == values(i)) {
      least = math.min(least, values(i).toInt)
      most = math.max(most, values(i).toInt)
      i += 1
    }
    val span = if (i == length) most.toLong - least else Long.MaxValue
    val offset = least
    if (span < 256) {
      val data = new Array[Byte](length)
      loop(length)(at => data(at) = (values(at).toInt - offset).toByte)
      new Bytes(data, offset)
    } else if (span < 65536) {
      val data = new Array[Char](length)
      loop(length)(at => data(at) = (values(at).toInt - offset).toChar)
      new Chars(data, offset)
    } else if (fitFloats(values, length)) {
      val data = new Array[Float](length)
      loop(length)(at => data(at) = values(at).toFloat)
      new Floats(data)
    } else new Doubles(java.util.Arrays.copyOf(values, length))
  }

  private def fitFloats(values: Array[Double], length: Int): Boolean = {
    var i = 0
    while (i < length && (values(i).toFloat == values(i) || values(i).isNaN)) i += 1
    i == length
  }

  private final class Bytes(data: Array[Byte], offset: Int) extends Values {
    override def length: Int = data.length
    override def apply(index: Int): Double = ((data(index) & 0xff) + offset).toDouble
  }

  private final class Chars(data: Array[Char], offset: Int) extends Values {
    override def length: Int = data.length
    override def apply(index: Int): Double = (data(index) + offset).toDouble
  }

  private final class Floats(data: Array[Float]) extends Values {
    override def length: Int = data.length
    override def apply(index: Int): Double = data(index).toDouble
  }

  private final class Doubles(data: Array[Double]) extends Values {
    override def length: Int = data.length
    override def apply(index: Int): Double = data(index)
  }
}
