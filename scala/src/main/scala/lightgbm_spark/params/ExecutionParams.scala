package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** The Params for a fit's device, threads and logging, and for extra LightGBM parameters. */
private[lightgbm_spark] trait ExecutionParams extends ExecutionParamsAccessors {
  final val deviceType =
    declare("deviceType", "device_type").string("cpu", oneOf("cpu", "gpu", "cuda", "auto"))(
      "Where the trees are grown; gpu is OpenCL. Only auto may fall back to another device.")

  final val numThreads = declare("numThreads", "num_threads").int(0)(
    "Threads of a worker; 0 or less takes its share of its executor's cores.")

  final val deterministic = declare("deterministic", "deterministic").boolean(default = false)(
    "Whether results on the CPU must not depend on the number of threads. On cuda they never do.")

  final val verbosity = declare("verbosity", "verbosity").int(-1)(
    "What LightGBM writes to the executor's log: below 0 errors, 0 warnings, 1 progress, 2 all.")

  final val showProgress = declare("showProgress").boolean(default = true)(
    "Whether a fit shows its rounds and metrics: in the driver's log, and in Python as a bar in terminals and notebooks.")

  final val passThroughArgs = declare("passThroughArgs").string("")(
    "More LightGBM parameters, as key=value pairs with white space between them. One that " +
      "is unknown, or that contradicts a Param that was set, is refused.")
}
