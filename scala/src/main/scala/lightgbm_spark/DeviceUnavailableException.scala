package lightgbm_spark

/** The device that was asked for is not there, or its learner cannot run this fit. */
final class DeviceUnavailableException private[lightgbm_spark] (message: String)
    extends IllegalArgumentException(message)
