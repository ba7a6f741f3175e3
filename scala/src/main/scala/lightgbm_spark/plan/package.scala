package lightgbm_spark

package object plan {

  /** PySpark shows an IllegalArgumentException as its message alone, without Py4J's trace. */
  private[lightgbm_spark] def refuse(message: String): Nothing =
    throw new IllegalArgumentException(message)

  private[lightgbm_spark] def refuseDevice(message: String): Nothing =
    throw new DeviceUnavailableException(message)
}
