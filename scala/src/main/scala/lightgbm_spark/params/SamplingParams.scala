package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** The Params that choose which rows and features a tree sees, and the random seeds. */
private[lightgbm_spark] trait SamplingParams extends SamplingParamsAccessors {
  final val baggingFraction = declare("baggingFraction", "bagging_fraction").double(1.0, fraction)(
    "The share of rows in a bag. Needs baggingFreq.")

  final val posBaggingFraction =
    declare("posBaggingFraction", "pos_bagging_fraction").double(1.0, fraction)(
      "The share of positive rows in a bag. Needs baggingFreq and the binary objective.")

  final val negBaggingFraction =
    declare("negBaggingFraction", "neg_bagging_fraction").double(1.0, fraction)(
      "The share of negative rows in a bag. Needs baggingFreq and the binary objective.")

  final val baggingFreq = declare("baggingFreq", "bagging_freq").int(0)(
    "Draw a new bag every this many rounds; 0 or less turns bagging off.")

  final val topRate = declare("topRate", "top_rate").double(0.2, probability)(
    "GOSS: the share of rows that is kept for its large gradients.")

  final val otherRate = declare("otherRate", "other_rate").double(0.1, probability)(
    "GOSS: the share of rows that is drawn from the rest.")

  final val featureFraction = declare("featureFraction", "feature_fraction").double(1.0, fraction)(
    "The share of features that a tree may use.")

  final val featureFractionByNode =
    declare("featureFractionByNode", "feature_fraction_bynode").optionalDouble(fraction)(
      "The share of a tree's features that one split may choose from.")

  final val seed = declare("seed", "seed").optionalInt()(
    "Gives a value to each of the other seeds that is not set.")

  final val baggingSeed = declare("baggingSeed", "bagging_seed").int(3)("Seed of bagging and GOSS.")

  final val featureFractionSeed = declare("featureFractionSeed", "feature_fraction_seed").int(2)(
    "Seed of the choice of features.")

  final val extraSeed =
    declare("extraSeed", "extra_seed").int(6)("Seed of the thresholds of extra_trees.")

  final val dropSeed = declare("dropSeed", "drop_seed").int(4)("Seed of DART.")

  final val objectiveSeed =
    declare("objectiveSeed", "objective_seed").int(5)("Seed of rank_xendcg.")

  final val dataRandomSeed = declare("dataRandomSeed", "data_random_seed").int(1)(
    "Seed of the sample from which bins are found.")
}
