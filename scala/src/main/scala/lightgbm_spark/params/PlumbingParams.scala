package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** SynapseML's Params for machinery that does not exist here. They let its programs run. */
private[lightgbm_spark] trait PlumbingParams extends PlumbingParamsAccessors {
  final val useBarrierExecutionMode = own.boolean(
    "useBarrierExecutionMode",
    default = false,
    "No effect: workers run in a barrier stage wherever Spark allows one.")

  final val useSingleDatasetMode = own.boolean(
    "useSingleDatasetMode",
    default = true,
    "No effect: numTasks is the number of workers, each with one Dataset.")

  final val repartitionByGroupingColumn = own.boolean(
    "repartitionByGroupingColumn",
    default = true,
    "No effect: a ranker's rows are always gathered by query.")

  final val samplingMode = own.string(
    "samplingMode",
    Some("subset"),
    "No effect: the sample for the bins is drawn evenly from all rows.",
    oneOf("global", "subset", "fixed"))

  final val samplingSubsetSize = own.int(
    "samplingSubsetSize",
    default = 1000000,
    any,
    "No effect: the sample for the bins is drawn evenly from all rows.")

  final val dataTransferMode = own.string(
    "dataTransferMode",
    Some("streaming"),
    "No effect: rows reach the workers as blocks of bins.",
    oneOf("streaming", "bulk"))

  final val executionMode = own.string(
    "executionMode",
    None,
    "No effect: rows reach the workers as blocks of bins.",
    oneOf("streaming", "bulk"))

  final val microBatchSize = own.int(
    "microBatchSize",
    default = 100,
    any,
    "No effect: rows reach the workers as blocks of bins.")

  final val chunkSize = own.int(
    "chunkSize",
    default = 10000,
    any,
    "No effect: rows reach the workers as blocks of bins.")

  final val maxStreamingOMPThreads = own.int(
    "maxStreamingOMPThreads",
    default = 16,
    any,
    "No effect: rows reach the workers as blocks of bins.")

  final val matrixType = own.string(
    "matrixType",
    Some("auto"),
    "No effect: each block is dense or sparse, whichever is smaller.",
    oneOf("auto", "sparse", "dense"))

  final val referenceDataset = own.bytes(
    "referenceDataset",
    "Must be empty: every fit finds its own bins, and stores none here.")
}
