package lightgbm_spark.training

import lightgbm_spark.data.{PackedText, RowSample}
import lightgbm_spark.loader.{Device, LightGBM, Selection}
import lightgbm_spark.plan.{DataShape, Parallelism, TrainingPlan, refuse, refuseDevice}
import lightgbm_spark.scheduling.Site
import org.apache.commons.codec.digest.DigestUtils
import org.apache.commons.lang3.{SerializationUtils, StringUtils}
import org.slf4j.LoggerFactory

/** A plan, once its data and its device are known. */
private[lightgbm_spark] final case class Job(
    plan: TrainingPlan,
    shape: DataShape,
    learner: Learner,
    delegation: Option[Delegation] = None) {
  def device: Device = learner.device

  def binSample: RowSample =
    RowSample.upTo(plan.binSampleSize, shape.trainingRows, plan.binSampleSeed)

  /** Fits of the same rows that agree in this have the same bins, and the same `workerSample`. */
  def binning: Product = {
    import plan.settings
    // LightGBM drops the features that no split could use, and raises a very low limit by these.
    val leafLimits =
      if (settings.text("feature_pre_filter").contains("false")) Nil
      else if (settings.int("min_data_in_leaf").forall(_ > 1)) Seq("min_data_in_leaf")
      else Seq("min_data_in_leaf", "min_sum_hessian_in_leaf", "path_smooth")
    (learner, binSample, plan.slots.categorical, (Job.OfBins ++ leafLimits).map(settings.text))
  }

  /** The raw rows that the worker needs beside its bins. */
  def workerSample: Option[RowSample] = learner match {
    case UpstreamCudaLearner => Some(binSample)
    case Learner.Cuda =>
      Some(RowSample.upTo(ScoreCheck.MostRows, shape.trainingRows, plan.binSampleSeed))
    case _ => None
  }

  def measuresTraining: Boolean = plan.settings.isTrue("is_provide_training_metric")

  /** A metric that was set is measured once, if nothing else has it measured. */
  def measuresOnlyAtEnd: Boolean = !measuresTraining && shape.validationRows == 0 &&
    Seq("metric", "eval_at").exists(plan.settings.changedFrom(_, "").nonEmpty)

  /**
   * What another fit must share in order to resume this one. Later releases must give the same
   * text, or they will not find its checkpoints; so it leaves out the defaults, which may grow.
   */
  def fingerprint(checksum: Long, start: Option[PackedText]): String = {
    val settings = plan.settings.byKey.values.toSeq
      .filter(setting => setting.isExplicit && !Job.NoBearing(setting.key))
      .map(setting => s"${setting.key}=${setting.value}")
    val isVoting = plan.distribution.parallelism.contains(Parallelism.Voting)
    val facts = Seq[Any](
      learner.name,
      plan.objective,
      isVoting,
      checksum,
      shape.trainingRows,
      shape.validationRows,
      shape.width,
      shape.outputs)
    val scores = plan.columns.initScore.map(_ => "initial scores")
    import plan.slots.{categorical, names}
    val code = (plan.gradients ++ delegation.map(_.delegate)).map(own =>
      DigestUtils.sha256Hex(SerializationUtils.serialize(own)))
    (facts ++ scores ++ categorical ++ settings.sorted ++ names ++ code ++ start.map(own =>
      StringUtils.substringBefore(own.text, "\nend of trees"))).mkString("\n")
  }

  /** Finds this executor's library and hardware, and readies them for the calling thread. */
  def open(
      executor: Executor,
      more: Seq[(String, String)],
      copyOf: LightGBM => LightGBM = identity): Session = {
    val found = executor
      .select(device, plan.settings)
      .fold(missing => refuseDevice(missing.message(Site.here.toString)), identity)
    if (Learner.of(device, found.file) != learner) {
      refuse(
        s"The fit was planned for the ${learner.name}, but the library of ${Site.here} " +
          "has another. Give all executors the same library.")
    }
    val log = LoggerFactory.getLogger("lightgbm_spark.LightGBM")
    val library = copyOf(found.library)
    library.logTo(line => if (line.contains("[Warning]")) log.warn(line) else log.info(line))
    val overrides = learner.layout ++ learner.corrections(plan) ++ Seq(
      "device_type" -> device.name,
      "tree_learner" -> "serial",
      "gpu_platform_id" -> found.hardware.platformId.toString,
      "gpu_device_id" -> found.hardware.deviceId.toString,
      "num_threads" -> library.useThreads(executor.threads(plan.settings)).toString,
      "num_class" -> shape.outputs.toString,
      "categorical_feature" -> plan.slots.categorical.mkString(",")
    )
    Session(found.copy(library = library), plan.settings.render(overrides ++ more: _*))
  }
}

private object Job {
  private val OfBins = Seq(
    "bin_construct_sample_cnt",
    "enable_bundle",
    "feature_pre_filter",
    "is_enable_sparse",
    "max_bin",
    "max_bin_by_feature",
    "min_data_in_bin",
    "use_missing",
    "zero_as_missing"
  )

  private val NoBearing = Set(
    "device_type",
    "gpu_device_id",
    "gpu_platform_id",
    "num_machines",
    "num_threads",
    "tree_learner",
    "verbosity")
}

/** @param params the parameter string of every call that takes one */
private[lightgbm_spark] final case class Session(selection: Selection, params: String)
