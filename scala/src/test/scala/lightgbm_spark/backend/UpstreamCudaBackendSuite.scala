package lightgbm_spark.backend

import lightgbm_spark.LightGBMRegressor
import lightgbm_spark.TestSpark.planOf
import lightgbm_spark.data.binning.FeatureBins
import lightgbm_spark.plan.DataShape
import org.scalatest.funsuite.AnyFunSuite

class UpstreamCudaBackendSuite extends AnyFunSuite {
  private def plan(arguments: String) = planOf(
    new LightGBMRegressor().setPassThroughArgs(arguments))

  private def numeric(bins: Int, hasNaNs: Boolean = false): FeatureBins =
    new FeatureBins.Numeric(Array.tabulate(bins)(_.toDouble), hasNaNs, 0, 1)

  private def categorical(levels: Int): FeatureBins =
    new FeatureBins.Categorical(Array.range(-1, levels), hasNaNs = false, 0, 1)

  private def limit(bins: Seq[FeatureBins], arguments: String = "", validationRows: Long = 0) =
    UpstreamCudaBackend.unsupportedReason(
      Workload(plan(arguments), DataShape(1000, validationRows, bins.size, 1), bins))

  test("a custom objective is refused") {
    val stage =
      new LightGBMRegressor().setFObj((_, _) => (Array.emptyFloatArray, Array.emptyFloatArray))
    assert(UpstreamCudaBackend.unsupportedReason(planOf(stage)).contains("crashes with fobj"))
  }

  test("settings that the learner ignores are refused by name") {
    for (setting <- Seq(
        "max_depth=7",
        "mc=0,1",
        "max_delta_step=0.1",
        "feature_contri=1,2",
        "cegb_penalty_split=1",
        "min_data_per_group=5",
        "deterministic=true")) {
      assert(
        UpstreamCudaBackend
          .unsupportedReason(plan(setting))
          .contains(s"ignores $setting in passThroughArgs"))
    }
    for (setting <- Seq(
        "boosting=goss",
        "data_sample_strategy=goss",
        "use_quantized_grad=true",
        "interaction_constraints=[0] feature_fraction=0.5",
        "interaction_constraints=[0] cat_feature=0"
      )) {
      assert(UpstreamCudaBackend.unsupportedReason(plan(setting)).nonEmpty, setting)
    }
    assert(
      UpstreamCudaBackend
        .unsupportedReason(plan("max_depth=-1 mc=0,0 path_smooth=2 extra_trees=true"))
        .isEmpty)
  }

  test("many features with few values are refused") {
    assert(limit(Seq.fill(500)(numeric(5)) ++ Seq.fill(100)(FeatureBins.Unused)).isEmpty)
    assert(limit(Seq.fill(600)(numeric(255))).isEmpty)
    assert(limit(Seq.fill(600)(numeric(5))).exists(_.contains("divides by zero")))
  }

  test("too many categories, or a largest one that starts a word, are refused") {
    assert(limit(Seq(categorical(255), categorical(33))).isEmpty)
    assert(limit(Seq(numeric(9), categorical(300))).exists(_.contains("feature 1 has 301")))
    assert(limit(Seq(categorical(8), categorical(33))).exists(_.contains("32 of feature 1")))
  }

  test("NaNs are refused only where rows are scored that did not grow the tree") {
    val withNaNs = Seq(numeric(9), numeric(9, hasNaNs = true))
    assert(limit(withNaNs).isEmpty)
    assert(limit(Seq(numeric(9)), validationRows = 5).isEmpty)
    assert(limit(withNaNs, validationRows = 5).exists(_.contains("feature 1 has NaNs")))
    assert(limit(withNaNs, "bagging_fraction=0.5 bagging_freq=1").exists(_.contains("bagging")))
    assert(limit(withNaNs, "boosting=dart").exists(_.contains("dart")))
  }
}
