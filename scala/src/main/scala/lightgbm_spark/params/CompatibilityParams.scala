package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** SynapseML's Params for mechanisms that do not exist here, kept so that its programs run. */
private[lightgbm_spark] trait CompatibilityParams extends CompatibilityParamsAccessors {
  final val useBarrierExecutionMode = declare("useBarrierExecutionMode").boolean(default = false)(
    "No effect: workers run in a barrier stage wherever Spark allows one.")

  final val useSingleDatasetMode = declare("useSingleDatasetMode").boolean(default = true)(
    "No effect: numTasks is the number of workers, each with one Dataset.")

  final val repartitionByGroupingColumn = declare("repartitionByGroupingColumn").boolean(default =
    true)("No effect: a ranker's rows are always gathered by query.")

  final val samplingMode =
    declare("samplingMode").string("subset", oneOf("global", "subset", "fixed"))(
      "No effect: the sample for the bins is drawn evenly from all rows.")

  final val samplingSubsetSize = declare("samplingSubsetSize").int(1000000)(
    "No effect: the sample for the bins is drawn evenly from all rows.")

  final val dataTransferMode =
    declare("dataTransferMode").string("streaming", oneOf("streaming", "bulk"))(
      "No effect: rows reach the workers as blocks of bins.")

  final val executionMode = declare("executionMode").optionalString(oneOf("streaming", "bulk"))(
    "No effect: rows reach the workers as blocks of bins.")

  final val microBatchSize =
    declare("microBatchSize").int(100)("No effect: rows reach the workers as blocks of bins.")

  final val chunkSize =
    declare("chunkSize").int(10000)("No effect: rows reach the workers as blocks of bins.")

  final val maxStreamingOMPThreads = declare("maxStreamingOMPThreads").int(16)(
    "No effect: rows reach the workers as blocks of bins.")

  final val matrixType = declare("matrixType").string("auto", oneOf("auto", "sparse", "dense"))(
    "No effect: each block is dense or sparse, whichever is smaller.")

  final val referenceDataset = declare("referenceDataset").bytes(
    "Must be empty: every fit finds its own bins, and stores none here.")
}
