package lightgbm_spark.training.worker

import lightgbm_spark.backend.{Backend, Workload}
import lightgbm_spark.config.{Key, Parallelism}
import lightgbm_spark.config.Keys._
import lightgbm_spark.data.binning.Bins
import lightgbm_spark.data.block.RowSample
import lightgbm_spark.plan.{DataShape, TrainingPlan}
import lightgbm_spark.util.Utf8Text
import org.apache.commons.codec.digest.DigestUtils
import org.apache.commons.lang3.{SerializationUtils, StringUtils}

/** A plan, once its data and its device are known. */
private[lightgbm_spark] final case class TrainingContext(
    plan: TrainingPlan,
    shape: DataShape,
    backend: Backend,
    delegation: Option[Delegation] = None) {
  def binSample: RowSample = RowSample.forBins(plan, shape)
  def workload(bins: Bins): Workload = Workload(plan, shape, bins.features.toSeq)
  def rawSample: Option[RowSample] = backend.rawSample(plan, shape)

  /** Two fits of the same rows have the same bins and the same `rawSample` if this is equal. */
  def binning: Product = {
    import plan.settings
    // LightGBM drops the features that no split could use, and raises a very low limit by these.
    val leafLimits =
      if (!settings(FeaturePreFilter)) Nil
      else if (settings(MinDataInLeaf) > 1) Seq(MinDataInLeaf)
      else Seq(MinDataInLeaf, MinSumHessianInLeaf, PathSmooth)
    val values = (TrainingContext.BinKeys ++ leafLimits).map(settings.text)
    (backend, binSample, plan.slots.categorical, values)
  }

  def measuresTraining: Boolean = plan.settings(TrainingMetric)

  /** A metric that was set is measured once, if nothing else has it measured. */
  def measuresOnlyAtEnd: Boolean = !measuresTraining && shape.validationRows == 0 &&
    Seq(Metric, EvalAt).exists(plan.settings.explicit(_).nonEmpty)

  /**
   * What another fit must share in order to resume this one. Later releases must give the same
   * text, or they will not find its checkpoints; so it leaves out the defaults, which may grow.
   */
  def fingerprint(checksum: Long, start: Option[Utf8Text]): String = {
    val settings = plan.settings.byKey.values.toSeq
      .filter(setting => setting.isExplicit && !TrainingContext.ExecutionKeys(setting.key))
      .map(setting => s"${setting.key}=${setting.value}")
    val isVoting = plan.distribution.parallelism.contains(Parallelism.Voting)
    val facts = Seq[Any](backend.name, plan.objective, isVoting, checksum) ++
      Seq[Any](shape.trainingRows, shape.validationRows, shape.width, shape.outputs)
    val scores = plan.columns.initScore.map(_ => "initial scores")
    import plan.slots.{categorical, names}
    val code = (plan.gradients ++ delegation.map(_.delegate)).map(own =>
      DigestUtils.sha256Hex(SerializationUtils.serialize(own)))
    (facts ++ scores ++ categorical ++ settings.sorted ++ names ++ code ++ start.map(own =>
      StringUtils.substringBefore(own.text, "\nend of trees"))).mkString("\n")
  }

}

private[training] object TrainingContext {
  private val BinKeys = Seq[Key[_]](BinSampleCount, FeaturePreFilter, MaxBin, MaxBinByFeature) ++
    Seq(MinDataInBin, EnableBundle, IsEnableSparse, UseMissing, ZeroAsMissing)

  /** These say where and how a fit runs, and so a resumed fit may have other values. */
  private val ExecutionKeys =
    Set(DeviceType, GpuDeviceId, GpuPlatformId, NumMachines, NumThreads, TreeLearner, Verbosity)
      .map(_.name)
}
