package lightgbm_spark.backend

import lightgbm_spark.checkpoint.{Checkpoint, Round}
import lightgbm_spark.config.Parallelism
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.partition.Partitioning
import lightgbm_spark.model.{Forest, ModelText}
import lightgbm_spark.util.Utf8Text

/**
 * Says how the workers of an attempt share the data. `parallelism` is None for a single worker, and
 * `reason` explains the choice that `parallelism="auto"` made.
 */
private[lightgbm_spark] final case class WorkerLayout(
    partitioning: Partitioning,
    parallelism: Option[Parallelism],
    reason: Option[String]) {
  def isVoting: Boolean = parallelism.contains(Parallelism.Voting)
}

/** What all workers start from. `start` has the trees of `modelString` and earlier batches. */
private[lightgbm_spark] final case class AttemptInput(
    bins: Bins,
    layout: WorkerLayout,
    start: Option[Utf8Text],
    checkpoint: Option[Checkpoint],
    hasNcclFailed: Boolean) {
  def partitioning: Partitioning = layout.partitioning
  def earlierRounds: Vector[Round] = checkpoint.fold(Vector.empty[Round])(_.rounds)

  def resumedModel: Option[Utf8Text] =
    checkpoint.map(_.trees).collect { case model: Checkpoint.ModelText => model.trees }

  /** Returns the trees that precede this attempt's. A resumed model already includes `start`. */
  def earlierModel: Option[Utf8Text] = resumedModel.orElse(start)

  @transient lazy val earlierForest: Option[Forest] =
    earlierModel.map(own => ModelText.parse(own.text))
}
