package lightgbm_spark.training

import lightgbm_spark.loader.{Collectives, NativeBooster}
import lightgbm_spark.metrics.{Targets, TeamMetrics}
import lightgbm_spark.scheduling.Crew
import lightgbm_spark.scoring.TreeEdits

/** A booster's data set. `index` is LightGBM's, and None if this worker has no such rows. */
private[training] final case class Measured(
    index: Option[Int],
    targets: Targets,
    scores: Option[ShiftedScores])

/** A worker's booster, whose rounds and metrics are those of the whole team. */
private[training] final class TeamBooster(
    booster: NativeBooster,
    collectives: Collectives,
    crew: Crew,
    job: Job,
    val growth: ModelGrowth,
    splitsRows: Boolean,
    training: Measured,
    validation: Measured) {
  private val custom =
    job.plan.gradients.map(new CustomObjective(_, booster, training.targets, job))
  private val earlierTrees = booster.iterations * job.shape.outputs
  private var rate = job.plan.settings.double("learning_rate").get
  def workers: Int = crew.team.size
  def metricNames: Seq[String] = booster.metricNames
  def iterations: Int = booster.iterations
  def modelText(iterations: Int): String = booster.modelText(iterations)

  def droppedTrees: TreeEdits.DroppedTrees = new TreeEdits.DroppedTrees(modelText(0), earlierTrees)

  def boost(): Boolean = {
    crew.pulse()
    collectives.checked(custom.fold(booster.boost())(_.boost()))
  }

  /** Takes the rate that the first worker makes of the last one. */
  def changeRate(next: Double => Double): Unit = {
    val agreed = crew.team.gather(Array(next(rate))).head(0)
    if (agreed != rate) collectives.checked(booster.reset(s"learning_rate=$agreed"))
    rate = agreed
  }

  /** After the last round, on all workers together. */
  def settle(): Unit = collectives.checked(custom.foreach(_.standAside()))

  /** Passes a round that the checkpoint has. */
  def repeat(): Unit = if (job.learner == Learner.Cuda) boost()

  lazy val trainingMetrics: () => Seq[Double] = measuring(training)
  lazy val validationMetrics: () => Seq[Double] = measuring(validation)

  private def measuring(data: Measured): () => Seq[Double] = {
    def own = data.index.fold(new Array[Double](metricNames.size))(booster.metrics)
    def outputs = data.index.fold(Array.fill(job.shape.outputs)(Array.empty[Double]))(
      booster.outputs(_, data.targets.rows))
    val measure = if (splitsRows) {
      val metrics = new TeamMetrics(crew.team, metricNames, data.targets, job.plan.objective)
      () => metrics.of(own, () => outputs, data.scores.map(own => () => own.read())).toVector
    } else {
      // Each has all rows, but with other threads it may round otherwise.
      () => crew.team.gather(own).head.toVector
    }
    () => {
      collectives.checked(custom.foreach(_.beforeMetrics()))
      measure()
    }
  }
}
