package lightgbm_spark

import lightgbm_spark.params.EstimatorParams
import lightgbm_spark.persistence.StageWriter
import lightgbm_spark.plan.Features
import lightgbm_spark.scoring.TrainedModel
import lightgbm_spark.training.{DatasetCache, Fit, Progress}
import lightgbm_spark.util.closing
import org.apache.spark.ml.{PredictionModel, Predictor}
import org.apache.spark.ml.linalg.Vector
import org.apache.spark.ml.param.{ParamMap, Params}
import org.apache.spark.ml.util.{MLWritable, MLWriter}
import org.apache.spark.sql.Dataset
import org.apache.spark.sql.types.StructType

/** The base of the three estimators. It hands the training to [[Fit]], and saves the Params. */
private[lightgbm_spark] trait LightGBMEstimator[
    E <: Predictor[Vector, E, M],
    M <: PredictionModel[Vector, M]]
    extends Predictor[Vector, E, M]
    with EstimatorParams
    with MLWritable {
  private[lightgbm_spark] def modelOf(trained: TrainedModel): M

  /** Fits like `fit`, but with the caller's cache and progress. The Python package calls this. */
  private[lightgbm_spark] def fitOn(cache: DatasetCache, progress: Progress): M = {
    transformSchema(cache.dataset.schema)
    copyValues(modelOf(Fit.run(this, cache, progress)).setParent(this))
  }

  override protected def train(dataset: Dataset[_]): M =
    closing(new DatasetCache(dataset))(fitAndWarn)

  /** Fits a model for each map. The fits read the input once, and share bins where they can. */
  override def fit(dataset: Dataset[_], paramMaps: Seq[ParamMap]): Seq[M] =
    closing(new DatasetCache(dataset)) { cache =>
      paramMaps.toList.map(copy(_).asInstanceOf[LightGBMEstimator[E, M]].fitAndWarn(cache))
    }

  override def transformSchema(schema: StructType): StructType =
    Features.transformSchema(this, schema)(super.transformSchema)

  override def write: MLWriter = new StageWriter(this, None)

  /** Warns of unused settings. Python has its own warning, since a notebook hides this log. */
  private def fitAndWarn(cache: DatasetCache): M = {
    val model = fitOn(cache, new Progress)
    val inactive = model.asInstanceOf[LightGBMModel[_]].getTrainingReport().inactiveSettings
    if (inactive.nonEmpty)
      util.log.warn(
        inactive
          .map { case (name, reason) => s"$name ($reason)" }
          .mkString("These settings had no effect, as in LightGBM: ", "; ", "."))
    model
  }

  override protected def copyValues[T <: Params](to: T, extra: ParamMap): T = {
    super.copyValues(to, extra) match {
      case estimator: EstimatorParams => estimator.setDelegate(getDelegate.orNull)
      case model: LightGBMModel[_] => model.useAllIterations()
      case _ =>
    }
    to
  }
}
