package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** What is minimised, how, and for how long. */
private[lightgbm_spark] trait BoostingParams extends BoostingParamsAccessors {
  private[params] def defaultObjective: String

  final val objective = native.string(
    "objective",
    "objective",
    defaultObjective,
    any,
    "The loss to minimise, by any of LightGBM's names for it. If it is not set, a fit with " +
      "modelString takes that model's."
  )

  final val fobj = own.objective(
    "fobj",
    "An FObjTrait on the JVM that computes the gradients. objective still gives the rule for " +
      "the labels, the default metric, and the way from raw scores to predictions."
  )

  final val boostingType = native.string(
    "boostingType",
    "boosting",
    default = "gbdt",
    oneOf("gbdt", "gbrt", "dart", "goss", "rf", "random_forest"),
    "The boosting algorithm.")

  final val numIterations =
    native.int("numIterations", "num_iterations", default = 100, atLeast(1), "Rounds of boosting.")

  final val modelString = own.string(
    "modelString",
    Some(""),
    "The text of a LightGBM model from whose scores boosting goes on. Its trees come first in the new model.")

  final val numBatches = own.int(
    "numBatches",
    default = 0,
    atLeast(0),
    "Splits the training rows into so many batches, each of which adds numIterations rounds to the model.")

  final val learningRate = native.double(
    "learningRate",
    "learning_rate",
    default = 0.1,
    positive,
    "Shrinkage of each tree.")

  final val boostFromAverage = native.boolean(
    "boostFromAverage",
    "boost_from_average",
    default = true,
    "Whether boosting starts from the best constant rather than from 0.")

  final val metric = native.string(
    "metric",
    "metric",
    default = "",
    any,
    "Metrics for the validation rows, with commas between them; empty takes the objective's " +
      "own. Without validation rows they are measured on the training rows, after the last round."
  )

  final val isProvideTrainingMetric = native.boolean(
    "isProvideTrainingMetric",
    "is_provide_training_metric",
    default = false,
    "Whether to measure the training rows after every round.")

  final val earlyStoppingRound = native.int(
    "earlyStoppingRound",
    "early_stopping_round",
    default = 0,
    any,
    "Stop when a validation metric has not improved for this many rounds, and keep the best " +
      "round's trees; 0 or less never stops."
  )

  final val improvementTolerance = native.double(
    "improvementTolerance",
    "early_stopping_min_delta",
    default = 0.0,
    nonNegative,
    "By how much a metric must beat its best value to count as improved.")

  final val dropRate = native.double(
    "dropRate",
    "drop_rate",
    default = 0.1,
    probability,
    "DART: the share of trees that a round drops.")

  final val maxDrop = native.int(
    "maxDrop",
    "max_drop",
    default = 50,
    any,
    "DART: most trees that a round drops; 0 or less is no limit.")

  final val skipDrop = native.double(
    "skipDrop",
    "skip_drop",
    default = 0.5,
    probability,
    "DART: the chance that a round drops nothing.")

  final val uniformDrop = native.boolean(
    "uniformDrop",
    "uniform_drop",
    default = false,
    "DART: whether all trees are as likely to be dropped, whatever their weight.")

  final val xGBoostDartMode = native.boolean(
    "xGBoostDartMode",
    "xgboost_dart_mode",
    default = false,
    "DART: whether to reweight trees as XGBoost does.")
}
