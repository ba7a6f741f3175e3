package lightgbm_spark.params

private[lightgbm_spark] trait ClassificationParams
    extends EstimatorParams
    with ClassificationParamsAccessors {
  override private[params] def defaultObjective: String = "binary"

  final val isUnbalance = declare("isUnbalance", "is_unbalance").boolean(default = false)(
    "Whether to weight the rarer class up until both weigh the same.")

}
