package lightgbm_spark.checkpoint

import lightgbm_spark.util.Utf8Text

/**
 * The outcome of one boosting round. Early stopping and the metric history are derived from these.
 * `iterations` counts those in the model after the round, which adds none if it finds no split.
 * `training` and `validation` hold the metrics, and are empty if those were not measured.
 */
private[lightgbm_spark] final case class Round(
    iterations: Int,
    training: Seq[Double],
    validation: Seq[Double])

/** Holds all that a fit needs in order to resume, even with another number of workers. */
private[lightgbm_spark] final case class Checkpoint(rounds: Vector[Round], trees: Checkpoint.Trees)

private[lightgbm_spark] object Checkpoint {
  sealed trait Trees extends Serializable

  /** LightGBM's own learners save the model so far, and resume from the scores of its trees. */
  final class ModelText(val trees: Utf8Text) extends Trees

  /** Our CUDA learner saves a journal of its rounds, and resumes by replaying them. */
  final class Journal(val numbers: Array[Double]) extends Trees
}
