package lightgbm_spark.training

import java.util.concurrent.atomic.AtomicBoolean

import scala.collection.mutable

import lightgbm_spark.loader.{Device, Selection}
import lightgbm_spark.plan.{TrainingPlan, refuse}
import org.apache.spark.SparkContext
import org.slf4j.LoggerFactory

/**
 * The device of a fit, as far as it is known to work.
 *
 * @param declined why `auto` passed over the devices that it prefers
 */
private[lightgbm_spark] final case class DeviceChoice(learner: Learner, declined: Seq[String]) {
  def reason: String = (declined :+ s"${learner.device.name}: chosen").mkString("; ")
}

/** Finds the first of a plan's devices that will do. With only one, a fit fails and says why. */
private[lightgbm_spark] final class DeviceChooser(
    plan: TrainingPlan,
    cluster: Cluster,
    context: SparkContext) {
  private val said = mutable.Set.empty[String]

  /** Each once in a fit. The worker's executor need not be the one that was probed. */
  def warn(warnings: Seq[String]): Unit = warnings.filter(said.add).foreach(DeviceChooser.log.warn)

  def first(): DeviceChoice = choose(plan.devices.candidates, Nil)

  /** The next device, after the data turned out to be beyond this one's learner. */
  def after(choice: DeviceChoice, limit: String): DeviceChoice = {
    val later = plan.devices.candidates.dropWhile(_ != choice.learner.device).tail
    choose(later, choice.declined :+ decline(choice.learner, limit))
  }

  private def choose(candidates: List[Device], declined: Seq[String]): DeviceChoice = {
    val device = candidates.head
    def next(reason: String) = choose(candidates.tail, declined :+ reason)
    DeviceChooser.probe(plan, device, cluster, context) match {
      case Left(reason) => next(s"${device.name}: $reason")
      case Right((learner, warnings)) =>
        learner.againstSettings(plan).map(limit => next(decline(learner, limit))).getOrElse {
          DeviceChooser.warnOfUpstream(learner)
          warn(warnings)
          DeviceChoice(learner, declined)
        }
    }
  }

  private def decline(learner: Learner, limit: String): String = {
    val (device, sentence) = (learner.device, s"the ${learner.name} $limit")
    if (plan.devices.isAuto) s"${device.name}: $sentence"
    else
      refuse(
        s"""deviceType="${device.name}" cannot run this fit: $sentence. Change that, or set """ +
          """deviceType="cpu".""")
  }
}

private object DeviceChooser {
  private val log = LoggerFactory.getLogger("lightgbm_spark")
  private val warnedOfCuda = new AtomicBoolean

  /**
   * Asks an executor, since the driver needs no GPU. Gives a reason for `auto`, or else the learner
   * and warnings.
   */
  private def probe(
      plan: TrainingPlan,
      device: Device,
      cluster: Cluster,
      context: SparkContext): Either[String, (Learner, Seq[String])] = {
    val mayFallBack = plan.devices.isAuto && device != Device.Cpu
    cluster.run(context.parallelize(Seq.empty[Int], 1)) { (executor, _) =>
      executor.select(device, plan.settings) match {
        case Left(unavailable) if mayFallBack => Left(unavailable.summary)
        case Left(unavailable) => refuse(unavailable.message(Executor.place))
        case Right(found) if mayFallBack && !found.hardware.isGpu =>
          Left(s"${found.hardware.name} is not a GPU")
        case Right(found) =>
          checkParameters(plan, found)
          Right(Learner.of(device, found.file) -> Executor.warningsOf(found))
      }
    }
  }

  private def checkParameters(plan: TrainingPlan, found: Selection): Unit = {
    // The classes may not be counted yet.
    val classes = if (plan.isMulticlass) plan.classes.getOrElse(2) else 1
    found.library.checkParameters(
      plan.settings.render(
        "device_type" -> "",
        "num_class" -> classes.toString,
        "auc_mu_weights" -> "",
        "verbosity" -> "-1"))
  }

  private def warnOfUpstream(learner: Learner): Unit = {
    val varies =
      "The upstream CUDA Tree Learner can grow other trees on every run, even with one " +
        "seed. The library of `lightgbm-spark build-native` does not."

    if (learner == UpstreamCudaLearner && !warnedOfCuda.getAndSet(true)) log.warn(varies)
  }
}
