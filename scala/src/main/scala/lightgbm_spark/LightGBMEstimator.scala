package lightgbm_spark

import lightgbm_spark.loader.closing
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.training.{Fit, Groundwork, Progress}
import org.apache.spark.ml.param.{ParamMap, Params}
import org.apache.spark.ml.{Estimator, Model}
import org.apache.spark.sql.Dataset
import org.slf4j.LoggerFactory

/** What the three estimators share. */
private[lightgbm_spark] trait LightGBMEstimator[M <: Model[M]] extends EstimatorParams {
  this: Estimator[M] =>

  private[lightgbm_spark] def modelOf(trained: TrainedModel): M

  /** As `fit`. The Python package calls this. */
  private[lightgbm_spark] def fitOn(groundwork: Groundwork, progress: Progress): M = {
    transformSchema(groundwork.dataset.schema)
    copyValues(modelOf(Fit.run(this, groundwork, progress)).setParent(this))
  }

  private[lightgbm_spark] def fitAlone(dataset: Dataset[_]): M =
    closing(new Groundwork(dataset))(fitAndWarn)

  private[lightgbm_spark] def fitEach(dataset: Dataset[_], paramMaps: Seq[ParamMap]): Seq[M] =
    closing(new Groundwork(dataset)) { groundwork =>
      paramMaps.toList.map(copy(_).asInstanceOf[LightGBMEstimator[M]].fitAndWarn(groundwork))
    }

  /** The Python package gives this warning by itself, since a notebook does not show the log. */
  private def fitAndWarn(groundwork: Groundwork): M = {
    val model = fitOn(groundwork, new Progress)
    val inactive = model.asInstanceOf[LightGBMModel].getTrainingReport().inactiveSettings
    if (inactive.nonEmpty)
      LoggerFactory
        .getLogger("lightgbm_spark")
        .warn(
          inactive
            .map { case (name, reason) => s"$name ($reason)" }
            .mkString("These settings had no effect, as in LightGBM: ", "; ", "."))
    model
  }

  override protected def copyValues[T <: Params](to: T, extra: ParamMap): T = {
    super.copyValues(to, extra) match {
      case estimator: EstimatorParams => estimator.setDelegate(getDelegate.orNull)
      case model: LightGBMModel => model.useAllIterations()
      case _ =>
    }
    to
  }
}
