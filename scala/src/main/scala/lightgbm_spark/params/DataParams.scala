package lightgbm_spark.params

import lightgbm_spark.params.Allowed._
import org.apache.spark.ml.param.shared.{HasValidationIndicatorCol, HasWeightCol}

/** The input's columns, and how its features become bins. */
private[lightgbm_spark] trait DataParams
    extends DataParamsAccessors
    with HasWeightCol
    with HasValidationIndicatorCol {
  final def setWeightCol(value: String): this.type = set(weightCol, value)

  final def setValidationIndicatorCol(value: String): this.type = set(validationIndicatorCol, value)

  final val initScoreCol = own.string(
    "initScoreCol",
    None,
    "Column of the raw scores from which boosting starts: a number, or a vector with one for " +
      "each class. With modelString they must include its scores. transform does not add them."
  )

  final val maxNumClasses = own.int(
    "maxNumClasses",
    default = 100,
    atLeast(2),
    "Most classes that a classifier infers from the labels, as a guard against a column of ids.")

  final val slotNames = own.strings(
    "slotNames",
    "Names of the features, in place of the vector's metadata, which then marks none as " +
      "categorical.")

  final val categoricalSlotIndexes = native.ints(
    "categoricalSlotIndexes",
    "categorical_feature",
    default = Nil,
    atLeast(0),
    "Positions of categorical features, beside those that the vector's metadata marks as nominal."
  )

  final val categoricalSlotNames =
    own.strings("categoricalSlotNames", "Names of more categorical features.")

  final val maxBin =
    native.int("maxBin", "max_bin", default = 255, atLeast(2), "Most bins of a numeric feature.")

  final val maxBinByFeature = native.ints(
    "maxBinByFeature",
    "max_bin_by_feature",
    default = Nil,
    atLeast(2),
    "maxBin for every feature by itself.")

  final val minDataPerBin = native.int(
    "minDataPerBin",
    "min_data_in_bin",
    default = 3,
    atLeast(1),
    "Fewest sampled rows in a bin.")

  final val binSampleCount = native.int(
    "binSampleCount",
    "bin_construct_sample_cnt",
    default = 200000,
    atLeast(1),
    "Training rows from which bins are found, drawn evenly from all partitions.")

  final val useMissing = native.boolean(
    "useMissing",
    "use_missing",
    default = true,
    "Whether NaN is a missing value; otherwise it counts as 0.")

  final val zeroAsMissing = native.boolean(
    "zeroAsMissing",
    "zero_as_missing",
    default = false,
    "Whether 0, stored or left out of a sparse vector, is a missing value too.")

  final val isEnableSparse = native.boolean(
    "isEnableSparse",
    "is_enable_sparse",
    default = true,
    "Whether the CPU learner may store mostly zero features sparsely.")
}
