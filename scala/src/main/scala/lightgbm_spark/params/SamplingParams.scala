package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** Which rows and features a tree sees, and the seeds. */
private[lightgbm_spark] trait SamplingParams extends SamplingParamsAccessors {
  final val baggingFraction = native.double(
    "baggingFraction",
    "bagging_fraction",
    default = 1.0,
    fraction,
    "The share of rows in a bag. Needs baggingFreq.")

  final val posBaggingFraction = native.double(
    "posBaggingFraction",
    "pos_bagging_fraction",
    default = 1.0,
    fraction,
    "The share of positive rows in a bag. Needs baggingFreq and the binary objective.")

  final val negBaggingFraction = native.double(
    "negBaggingFraction",
    "neg_bagging_fraction",
    default = 1.0,
    fraction,
    "The share of negative rows in a bag. Needs baggingFreq and the binary objective.")

  final val baggingFreq = native.int(
    "baggingFreq",
    "bagging_freq",
    default = 0,
    any,
    "Draw a new bag every this many rounds; 0 or less turns bagging off.")

  final val topRate = native.double(
    "topRate",
    "top_rate",
    default = 0.2,
    probability,
    "GOSS: the share of rows that is kept for its large gradients.")

  final val otherRate = native.double(
    "otherRate",
    "other_rate",
    default = 0.1,
    probability,
    "GOSS: the share of rows that is drawn from the rest.")

  final val featureFraction = native.double(
    "featureFraction",
    "feature_fraction",
    default = 1.0,
    fraction,
    "The share of features that a tree may use.")

  final val featureFractionByNode = native.double(
    "featureFractionByNode",
    "feature_fraction_bynode",
    default = None,
    fraction,
    "The share of a tree's features that one split may choose from.")

  final val seed = native.int(
    "seed",
    "seed",
    default = None,
    any,
    "Gives a value to each of the other seeds that is not set.")

  final val baggingSeed =
    native.int("baggingSeed", "bagging_seed", default = 3, any, "Seed of bagging and GOSS.")

  final val featureFractionSeed = native.int(
    "featureFractionSeed",
    "feature_fraction_seed",
    default = 2,
    any,
    "Seed of the choice of features.")

  final val extraSeed = native.int(
    "extraSeed",
    "extra_seed",
    default = 6,
    any,
    "Seed of the thresholds of extra_trees.")

  final val dropSeed = native.int("dropSeed", "drop_seed", default = 4, any, "Seed of DART.")

  final val objectiveSeed =
    native.int("objectiveSeed", "objective_seed", default = 5, any, "Seed of rank_xendcg.")

  final val dataRandomSeed = native.int(
    "dataRandomSeed",
    "data_random_seed",
    default = 1,
    any,
    "Seed of the sample from which bins are found.")
}
