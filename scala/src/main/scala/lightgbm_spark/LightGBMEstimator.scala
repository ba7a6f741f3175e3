package lightgbm_spark

import lightgbm_spark.loader.closing
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.training.{Fit, Groundwork, Progress}
import org.apache.spark.ml.param.{ParamMap, Params}
import org.apache.spark.ml.{Estimator, Model}
import org.apache.spark.sql.Dataset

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
    closing(new Groundwork(dataset))(fitOn(_, new Progress))

  private[lightgbm_spark] def fitEach(dataset: Dataset[_], paramMaps: Seq[ParamMap]): Seq[M] =
    closing(new Groundwork(dataset)) { groundwork =>
      paramMaps.toList.map(
        copy(_).asInstanceOf[LightGBMEstimator[M]].fitOn(groundwork, new Progress))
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
