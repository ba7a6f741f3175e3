package lightgbm_spark.training

import lightgbm_spark.data.RowSample
import lightgbm_spark.loader.{Device, Selection}
import lightgbm_spark.plan.{DataShape, TrainingPlan, refuse}
import org.slf4j.LoggerFactory

/** A plan, once its data and its device are known. */
private[lightgbm_spark] final case class Job(
    plan: TrainingPlan,
    shape: DataShape,
    learner: Learner) {
  def device: Device = learner.device

  def binSample: RowSample =
    RowSample.upTo(plan.binSampleSize, shape.trainingRows, plan.binSampleSeed)

  /** The raw rows that the worker needs beside its bins. */
  def workerSample: Option[RowSample] = learner match {
    case UpstreamCudaLearner => Some(binSample)
    case Learner.Cuda =>
      Some(RowSample.upTo(ScoreCheck.MostRows, shape.trainingRows, plan.binSampleSeed))
    case _ => None
  }

  /** Finds this executor's library and hardware, and readies them for the calling thread. */
  def open(executor: Executor): Session = {
    val found = executor
      .select(device, plan.settings)
      .fold(missing => refuse(missing.message(Executor.place)), identity)
    if (Learner.of(device, found.file) != learner) {
      refuse(
        s"The fit was planned for the ${learner.name}, but the library of ${Executor.place} " +
          "has another. Give all executors the same library.")
    }
    val log = LoggerFactory.getLogger("lightgbm_spark.LightGBM")
    found.library.logTo(line => if (line.contains("[Warning]")) log.warn(line) else log.info(line))
    val overrides = learner.layout ++ Seq(
      "device_type" -> device.name,
      "gpu_platform_id" -> found.hardware.platformId.toString,
      "gpu_device_id" -> found.hardware.deviceId.toString,
      "num_threads" -> found.library.useThreads(executor.threads(plan.settings)).toString,
      "num_class" -> shape.outputs.toString,
      "categorical_feature" -> plan.slots.categorical.mkString(",")
    )
    Session(found, plan.settings.render(overrides: _*))
  }
}

/** @param params the parameter string of every call that takes one */
private[lightgbm_spark] final case class Session(selection: Selection, params: String)
