package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

private[lightgbm_spark] trait RegressionParams
    extends EstimatorParams
    with RegressionParamsAccessors {
  override private[params] def defaultObjective: String = "regression"

  final val alpha = declare("alpha", "alpha").double(0.9, positive)(
    "The quantile of quantile, or the residual at which huber turns linear.")

  final val tweedieVariancePower = declare("tweedieVariancePower", "tweedie_variance_power").double(
    1.5,
    finite("From 1 to below 2.")(power => power >= 1 && power < 2))(
    "The power of tweedie: 1 is Poisson's distribution, and near 2 is the gamma distribution.")
}
