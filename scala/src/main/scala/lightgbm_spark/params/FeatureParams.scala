package lightgbm_spark.params

import org.apache.spark.ml.param.shared.HasFeaturesCol

/** Where the features are. Estimators and models both have these. */
private[lightgbm_spark] trait FeatureParams extends FeatureParamsAccessors with HasFeaturesCol {
  final val featuresCols = own.strings(
    "featuresCols",
    "Columns of numbers or booleans, in place of the vector in featuresCol. A null is missing.")
}
