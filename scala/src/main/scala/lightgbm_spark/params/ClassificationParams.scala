package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

private[lightgbm_spark] trait ClassificationParams
    extends EstimatorParams
    with ClassificationParamsAccessors {
  override private[params] def defaultObjective: String = "binary"

  final val isUnbalance = native.boolean(
    "isUnbalance",
    "is_unbalance",
    default = false,
    "Whether to weight the rarer class up until both weigh the same.")

  final val maxNumClasses = own.int(
    "maxNumClasses",
    default = 100,
    atLeast(2),
    "Most classes that are inferred from the labels, as a guard against a column of ids.")
}
