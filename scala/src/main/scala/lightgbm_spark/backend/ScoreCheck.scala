package lightgbm_spark.backend

import lightgbm_spark.data.block.SampledRows
import lightgbm_spark.loader.binding.NativeBooster
import lightgbm_spark.model.ModelText
import lightgbm_spark.plan.TrainingPlan
import lightgbm_spark.util.ParallelMap

/**
 * Checks that predictions from raw values equal the scores that training added up from bins. A
 * learner that routes a row wrongly fits its later trees to wrong gradients, with no other sign.
 */
private[lightgbm_spark] object ScoreCheck {
  val MaxRows = 2000
  private val Tolerance = 1e-6
  private val RowsAtOnce = 128

  /** Describes the first mismatch, if there is one. The booster has the training rows of `range`. */
  def run(
      booster: NativeBooster,
      modelText: String,
      sample: Seq[SampledRows],
      plan: TrainingPlan,
      range: (Long, Long),
      inParallel: ParallelMap): Option[String] = {
    // Reading DART's training scores begins its next round, which would otherwise drop trees.
    if (plan.settings.isDart) booster.reset("skip_drop=1")
    val forest =
      ModelText.parse(modelText).slice(plan.start.scoredIterations, count = 0)
    val (first, end) = range
    def isHeld(row: Long) = row >= first && row < end
    val step = (sample.map(_.cells.rows).sum - 1) / MaxRows + 1
    val rows = sample.iterator
      .flatMap(part => part.indices.indices.filter(row => isHeld(part.indices(row))).map(part -> _))
      .grouped(step)
      .map(_.head)
      .toArray
    val indices = rows.map { case (part, row) => (part.indices(row) - first).toInt }
    val trained = booster.trainingOutputs(indices, forest.outputCount)
    def mismatch(at: Int) = {
      val (part, row) = rows(at)
      val scores = forest.rawScores(part.cells.row(row))
      part.initScores
        .lift(row)
        .foreach(initial => initial.indices.foreach(k => scores(k) += initial(k)))
      forest.outputs(scores).zip(trained(at)).collectFirst {
        case (walked, added)
            if !(math.abs(walked - added) <= Tolerance * math.max(1, math.abs(added))) =>
          s"for training row ${part.indices(row)} the trees give $walked, but training " +
            s"reached $added"
      }
    }
    inParallel(rows.indices.grouped(RowsAtOnce))(_.flatMap(mismatch(_))).flatten.find(_ => true)
  }
}
