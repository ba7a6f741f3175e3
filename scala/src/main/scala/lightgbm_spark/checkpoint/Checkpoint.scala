package lightgbm_spark.checkpoint

import lightgbm_spark.util.Utf8Text

/**
 * One round. Early stopping and the history are both derived from these.
 *
 * @param iterations in the model after it; a round that could not split added none
 * @param training its metrics, or none if it was not measured
 */
private[lightgbm_spark] final case class Round(
    iterations: Int,
    training: Seq[Double],
    validation: Seq[Double])

/** All that a fit needs in order to go on, with any number of workers. */
private[lightgbm_spark] final case class Checkpoint(rounds: Vector[Round], trees: Checkpoint.Trees)

private[lightgbm_spark] object Checkpoint {
  sealed trait Trees extends Serializable

  /** Of LightGBM's own learners, which start from its scores. */
  final class ModelText(val trees: Utf8Text) extends Trees

  /** Of our CUDA learner, which repeats its rounds. */
  final class Journal(val numbers: Array[Double]) extends Trees
}
