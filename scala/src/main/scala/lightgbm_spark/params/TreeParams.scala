package lightgbm_spark.params

import lightgbm_spark.params.Allowed._

/** The shape of a tree, and what a split must achieve. */
private[lightgbm_spark] trait TreeParams extends TreeParamsAccessors {
  final val numLeaves = native.int(
    "numLeaves",
    "num_leaves",
    default = 31,
    between(2, 131072),
    "Most leaves in one tree.")

  final val maxDepth = native.int(
    "maxDepth",
    "max_depth",
    default = -1,
    any,
    "Greatest depth of a tree; 0 or less is no limit.")

  final val minDataInLeaf = native.int(
    "minDataInLeaf",
    "min_data_in_leaf",
    default = 20,
    atLeast(0),
    "Fewest rows in a leaf, as estimated from their Hessians.")

  final val minSumHessianInLeaf = native.double(
    "minSumHessianInLeaf",
    "min_sum_hessian_in_leaf",
    default = 1e-3,
    nonNegative,
    "Least sum of Hessians in a leaf.")

  final val minGainToSplit = native.double(
    "minGainToSplit",
    "min_gain_to_split",
    default = 0.0,
    nonNegative,
    "Least gain of a split.")

  final val lambdaL1 =
    native.double("lambdaL1", "lambda_l1", default = 0.0, nonNegative, "L1 penalty on leaf values.")

  final val lambdaL2 =
    native.double("lambdaL2", "lambda_l2", default = 0.0, nonNegative, "L2 penalty on leaf values.")

  final val maxDeltaStep = native.double(
    "maxDeltaStep",
    "max_delta_step",
    default = 0.0,
    any,
    "Greatest size of a leaf value before shrinkage; 0 or less is no limit.")

  final val monotoneConstraints = native.ints(
    "monotoneConstraints",
    "monotone_constraints",
    default = Nil,
    between(-1, 1),
    "For every feature: 1 if the prediction must rise with it, -1 if it must fall, else 0."
  )

  final val monotoneConstraintsMethod = native.string(
    "monotoneConstraintsMethod",
    "monotone_constraints_method",
    default = "basic",
    oneOf("basic", "intermediate", "advanced"),
    "How monotone constraints are enforced, from the fastest way to the least restrictive."
  )

  final val monotonePenalty = native.double(
    "monotonePenalty",
    "monotone_penalty",
    default = 0.0,
    nonNegative,
    "Discourages splits on monotone features in about this many top levels of a tree.")

  final val maxCatToOnehot = native.int(
    "maxCatToOnehot",
    "max_cat_to_onehot",
    default = 4,
    atLeast(1),
    "A categorical feature with at most this many bins is split one against the rest.")

  final val maxCatThreshold = native.int(
    "maxCatThreshold",
    "max_cat_threshold",
    default = 32,
    atLeast(1),
    "Most categories on the listed side of a split.")

  final val minDataPerGroup = native.int(
    "minDataPerGroup",
    "min_data_per_group",
    default = 100,
    atLeast(1),
    "Fewest rows in a group of categories.")

  final val catSmooth = native.double(
    "catSmooth",
    "cat_smooth",
    default = 10.0,
    nonNegative,
    "Smoothing of the statistic that orders categories, which damps the rare ones.")

  final val catl2 = native.double(
    "catl2",
    "cat_l2",
    default = 10.0,
    nonNegative,
    "Added L2 penalty in splits of many categories against many.")
}
