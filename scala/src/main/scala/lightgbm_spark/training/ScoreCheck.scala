package lightgbm_spark.training

import lightgbm_spark.data.SampledRows
import lightgbm_spark.loader.NativeBooster
import lightgbm_spark.scoring.{Forest, ModelText}

/**
 * Checks that the trees, walked with raw values, give the scores that training added up from bins.
 * A learner that routes a row wrongly fits its later trees to wrong gradients, with no other sign.
 */
private[lightgbm_spark] object ScoreCheck {
  val MostRows = 2000
  private val Tolerance = 1e-6

  /** Describes the first mismatch, if there is one, among `rows` rows from `first` on. */
  def run(
      booster: NativeBooster,
      modelText: String,
      sample: Seq[SampledRows],
      job: Job,
      first: Long,
      rows: Int): Option[String] = {
    // Reading DART's training scores begins its next round, which drops trees.
    if (job.plan.settings.isDart) booster.reset("skip_drop=1")
    mismatch(
      ModelText.parse(modelText).part(job.plan.start.scoredIterations, count = 0),
      sample,
      row => row >= first && row < first + rows,
      held => booster.trainingOutputs(held.map(row => (row - first).toInt))
    )
  }

  private def mismatch(
      forest: Forest,
      sample: Seq[SampledRows],
      isHeld: Long => Boolean,
      trainingOutputs: Array[Long] => Array[Array[Double]]): Option[String] = {
    val step = (sample.map(_.cells.rows).sum - 1) / MostRows + 1
    val rows = sample.iterator
      .flatMap(part => part.indices.indices.filter(row => isHeld(part.indices(row))).map(part -> _))
      .grouped(step)
      .map(_.head)
      .toArray
    val trained = trainingOutputs(rows.map { case (part, row) => part.indices(row) })
    rows.iterator
      .zip(trained.iterator)
      .flatMap { case ((part, row), expected) =>
        val scores = forest.rawScores(part.cells.row(row))
        part.initScores
          .lift(row)
          .foreach(initial => initial.indices.foreach(k => scores(k) += initial(k)))
        forest.outputs(scores).zip(expected).collectFirst {
          case (walked, added)
              if !(math.abs(walked - added) <= Tolerance * math.max(1, math.abs(added))) =>
            s"for training row ${part.indices(row)} the trees give $walked, but training " +
              s"reached $added"
        }
      }
      .find(_ => true)
  }
}
