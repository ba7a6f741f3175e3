package lightgbm_spark.params

import org.apache.spark.ml.param.shared.HasLabelCol

/** The Params of all three estimators. */
private[lightgbm_spark] trait EstimatorParams
    extends ExecutionParams
    with ClusterParams
    with BoostingParams
    with TreeParams
    with SamplingParams
    with DataParams
    with FeatureParams
    with HasLabelCol
