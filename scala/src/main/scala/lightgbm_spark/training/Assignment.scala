package lightgbm_spark.training

import lightgbm_spark.data.{Bins, Division, PackedText}
import lightgbm_spark.scoring.{Forest, ModelText}

/**
 * What all workers of an attempt start from.
 *
 * @param start the model of `modelString` and of the earlier batches
 */
private[training] final case class Assignment(
    bins: Bins,
    layout: Layout,
    start: Option[PackedText],
    checkpoint: Option[Checkpoint]) {
  def division: Division = layout.division
  def earlierRounds: Vector[Round] = checkpoint.fold(Vector.empty[Round])(_.rounds)

  def resumedModel: Option[PackedText] =
    checkpoint.map(_.trees).collect { case model: Checkpoint.ModelText => model.trees }

  /** The trees that come before those of this attempt. A resumed model has those of `start`. */
  def earlierModel: Option[PackedText] = resumedModel.orElse(start)

  @transient lazy val earlierForest: Option[Forest] =
    earlierModel.map(own => ModelText.parse(own.text))

  def earlierJournal: Array[Double] =
    checkpoint
      .map(_.trees)
      .collect { case journal: Checkpoint.Journal => journal.numbers }
      .getOrElse(Array.empty)
}
