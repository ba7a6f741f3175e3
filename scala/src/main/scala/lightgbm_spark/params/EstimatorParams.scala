package lightgbm_spark.params

import lightgbm_spark.{FObjTrait, LightGBMDelegate}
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
    with CompatibilityParams
    with HasLabelCol {
  private var delegate = Option.empty[LightGBMDelegate]

  final def getDelegate: Option[LightGBMDelegate] = delegate

  /** Sets the callbacks around batches, Datasets and rounds. Null removes them. */
  final def setDelegate(delegate: LightGBMDelegate): this.type = {
    this.delegate = Option(delegate)
    this
  }

  final def getFObj: FObjTrait = getFobj
  final def setFObj(value: FObjTrait): this.type = setFobj(value)
}
