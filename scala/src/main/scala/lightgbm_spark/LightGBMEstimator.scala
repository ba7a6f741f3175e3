package lightgbm_spark

import lightgbm_spark.loader.closing
import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.training.{Fit, Groundwork}
import org.apache.spark.ml.param.ParamMap
import org.apache.spark.ml.{Estimator, Model}
import org.apache.spark.sql.Dataset

/** What the three estimators share. */
private[lightgbm_spark] trait LightGBMEstimator[M <: Model[M]] extends EstimatorParams {
  this: Estimator[M] =>

  private[lightgbm_spark] def modelOf(trained: TrainedModel): M

  /** As `fit`. The Python package calls this for `fitMultiple`. */
  private[lightgbm_spark] def fitOn(groundwork: Groundwork): M = {
    transformSchema(groundwork.dataset.schema)
    copyValues(modelOf(Fit.run(this, groundwork)).setParent(this))
  }

  private[lightgbm_spark] def fitAlone(dataset: Dataset[_]): M =
    closing(new Groundwork(dataset))(fitOn)

  private[lightgbm_spark] def fitEach(dataset: Dataset[_], paramMaps: Seq[ParamMap]): Seq[M] =
    closing(new Groundwork(dataset)) { groundwork =>
      paramMaps.toList.map(copy(_).asInstanceOf[LightGBMEstimator[M]].fitOn(groundwork))
    }
}
