package lightgbm_spark

package object plan {

  /** PySpark shows an IllegalArgumentException as its message alone, without Py4J's trace. */
  private[lightgbm_spark] def refuse(message: String): Nothing =
    throw new IllegalArgumentException(message)

  /** The first of them, for a message. */
  private[lightgbm_spark] def listed(names: Iterable[Any]): String = {
    val first = names.take(41).toList
    first.take(40).mkString("", ", ", if (first.size > 40) ", ..." else "")
  }

  private[lightgbm_spark] def refuseDevice(message: String): Nothing =
    throw new DeviceUnavailableException(message)
}
