package lightgbm_spark.params

import lightgbm_spark.params.Allowed._
import org.apache.spark.ml.param.ParamMap

/** The Params of all three models. */
private[lightgbm_spark] trait ModelParams extends FeatureParams with ModelParamsAccessors {
  final val startIteration = declare("startIteration").int(0, atLeast(0))(
    "First iteration that takes part in predictions, counted from 0.")

  final val numIterations = declare("numIterations").int(ModelParams.All)(
    "How many iterations take part in predictions; 0 or less takes all from startIteration on.")

  final val inferenceDevice = declare("inferenceDevice").string(
    "auto",
    oneOf("auto", "cpu", "cuda"))(
    "Where transform computes predictions and SHAP values. cuda fails without a GPU. auto takes a " +
      "GPU if Spark gave the task one or runs locally, and the work is large enough to gain.")

  final val shapByNameCol = declare("shapByNameCol").string("")(
    "Output column of the SHAP values, as a struct with a field for each feature and one for the " +
      "expected raw score; an array of them for several classes. Empty leaves it out.")

  final val shapInteractionsCol = declare("shapInteractionsCol").string("")(
    "Output column of the SHAP interactions, as a matrix with a row and a column for each feature " +
      "and for the expected raw score; an array of them for several classes. Empty leaves it out.")

  /** Resets `numIterations`: the estimator's value counts one fit, and a model may have more. */
  private[lightgbm_spark] def useAllIterations(): Unit = {
    clear(numIterations)
    restoreDefault(numIterations, ModelParams.All)
  }

  /**
   * Removes the estimator's `numIterations` from the ParamMap of a fit, which Spark's tuning also
   * passes to the model. Only its doc tells it apart from the model's Param of that name.
   */
  private[lightgbm_spark] def ownOf(extra: ParamMap): ParamMap =
    ParamMap(extra.toSeq.filter(pair =>
      pair.param != numIterations || pair.param.doc == numIterations.doc): _*)
}

private object ModelParams {
  private val All = -1
}
