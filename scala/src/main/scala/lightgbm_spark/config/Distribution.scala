package lightgbm_spark.config

import scala.concurrent.duration._

import lightgbm_spark.config.Keys._
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.util.refuse

/** A value of `parallelism`, with its name as LightGBM's `tree_learner`. */
private[lightgbm_spark] sealed abstract class Parallelism(val key: String)
    extends Product
    with Serializable {
  def name: String = s"${key}_parallel"
}

private[lightgbm_spark] object Parallelism {
  case object Rows extends Parallelism("data")
  case object Voting extends Parallelism("voting")
  case object Columns extends Parallelism("feature")

  val all: Seq[Parallelism] = Seq(Rows, Voting, Columns)
}

/**
 * The timeout and ports. Unless `isTimeoutSet`, a single worker may take any time for a round.
 * `limitsPorts` says that the user has chosen the range of the workers' ports.
 */
private[lightgbm_spark] final case class NetworkSettings(
    timeout: FiniteDuration,
    isTimeoutSet: Boolean,
    workerPorts: Range,
    driverPorts: Range,
    limitsPorts: Boolean)

/** Where and how often to checkpoint. `interval` is in rounds; 0 goes by time, and -1 is never. */
private[lightgbm_spark] final case class CheckpointSettings(path: Option[String], interval: Int)

/**
 * How a fit has been asked to use the cluster. `workers` is None if the fit may choose their
 * number, and `parallelism` is None for `auto`.
 */
private[lightgbm_spark] final case class Distribution(
    workers: Option[Int],
    parallelism: Option[Parallelism],
    network: NetworkSettings,
    checkpoints: CheckpointSettings)

private[lightgbm_spark] object Distribution {
  def of(params: EstimatorParams, settings: Settings): Distribution = {
    val learner = settings(TreeLearner)
    val parallelism = Parallelism.all.find(_.key == learner)
    if (parallelism.isEmpty && learner != "auto" && learner != "serial")
      refuse(s"${settings.origin(TreeLearner)}: it must be data, voting, feature, serial or auto.")
    val alone = Seq(TreeLearner, NumMachines)
      .find(key => settings.text(key).contains(key.default))
      .map(settings.origin)
    for (origin <- alone if params.getNumTasks > 1)
      refuse(s"$origin contradicts numTasks=${params.getNumTasks}. Remove one of them.")

    def ports(first: Int) =
      if (first == 0) 0 to 0 else first to (first + params.getListenPortCount - 1 min 65535)
    val checkpoints = CheckpointSettings(
      Some(params.getCheckpointPath).filter(_.nonEmpty),
      params.getCheckpointInterval)
    if (checkpoints.path.nonEmpty && checkpoints.interval < 0)
      refuse("checkpointPath would have no effect: checkpointInterval=-1 keeps no checkpoints.")
    Distribution(
      alone.map(_ => 1).orElse(Some(params.getNumTasks).filter(_ > 0)),
      parallelism,
      NetworkSettings(
        (params.getTimeout min 1e9).seconds,
        params.isSet(params.timeout),
        ports(params.getDefaultListenPort),
        ports(params.getDriverListenPort),
        params.getDefaultListenPort != 0 &&
          Seq(params.defaultListenPort, params.listenPortCount).exists(params.isSet(_))
      ),
      checkpoints
    )
  }
}
