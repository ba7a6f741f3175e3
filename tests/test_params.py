"""Each Param that reaches LightGBM shows an effect of its own."""

import re

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lightgbm_spark import (
    DeviceUnavailableError,
    LightGBMClassifier,
    LightGBMRanker,
    LightGBMRegressor,
)
from support import CATEGORICAL, last_metrics, outputs, plain_dataset, plain_metrics, table, trees

BAGGING = {"baggingFraction": 0.6, "baggingFreq": 2}
DART = {"boostingType": "dart", "dropRate": 0.5}
MONOTONE = {"monotoneConstraints": [1, -1, 0, 0, 0, 0, 1]}
SMALL_GROUPS = {"minDataPerGroup": 20}
RANKER = {"objective": "lambdarank", "maxPosition": 30}

# A Param, a value, and what it needs in order to act.
ON_TREES = [
    ("alpha", 0.3, {"objective": "quantile"}),
    ("baggingFraction", 0.8, BAGGING),
    ("baggingFreq", 3, BAGGING),
    ("baggingSeed", 9, BAGGING),
    ("boostFromAverage", False, {}),
    ("boostingType", "dart", {}),
    ("boostingType", "goss", {}),
    ("boostingType", "rf", BAGGING),
    ("catl2", 1, {}),
    ("catSmooth", 30, {}),
    ("categoricalSlotIndexes", [4], {}),
    ("dropRate", 0.9, DART),
    ("dropSeed", 1, DART),
    ("extraSeed", 2, {"extra_trees": True}),
    ("featureFraction", 0.7, {}),
    ("featureFractionByNode", 0.6, {}),
    ("featureFractionSeed", 11, {"featureFraction": 0.7}),
    ("isUnbalance", True, {}),
    ("labelGain", [0, 1, 2, 9], RANKER),
    ("lambdaL1", 2, {}),
    ("lambdaL2", 5, {}),
    ("learningRate", 0.3, {}),
    ("maxBin", 1000, {}),
    ("maxBinByFeature", [3, 9, 4, 5, 9, 50, 7], {}),
    ("maxCatThreshold", 4, SMALL_GROUPS),
    ("maxCatToOnehot", 64, {}),
    ("maxDeltaStep", 0.8, {}),
    ("maxDepth", 3, {}),
    ("maxDrop", 1, DART),
    ("maxPosition", 3, RANKER),
    ("minDataInLeaf", 90, {}),
    ("minDataPerBin", 40, {}),
    ("minDataPerGroup", 20, {}),
    ("minGainToSplit", 4, {}),
    ("minSumHessianInLeaf", 12, {}),
    ("monotoneConstraints", MONOTONE["monotoneConstraints"], {}),
    ("monotoneConstraintsMethod", "advanced", MONOTONE),
    ("monotonePenalty", 2, MONOTONE),
    ("negBaggingFraction", 0.8, {"posBaggingFraction": 0.5, "baggingFreq": 1}),
    ("numIterations", 3, {}),
    ("numLeaves", 7, {}),
    ("objective", "cross_entropy_lambda", {}),
    ("objectiveSeed", 8, {"objective": "rank_xendcg"}),
    ("otherRate", 0.3, {"boostingType": "goss"}),
    ("posBaggingFraction", 0.5, {"baggingFreq": 1}),
    ("seed", 9, BAGGING),
    ("skipDrop", 0.1, DART),
    ("topRate", 0.4, {"boostingType": "goss"}),
    ("tweedieVariancePower", 1.2, {"objective": "tweedie"}),
    ("uniformDrop", True, DART),
    ("useMissing", False, {}),
    ("xGBoostDartMode", True, DART),
    ("zeroAsMissing", True, {}),
]

# The others are LightGBM's names, or aliases of them, in camel case.
KEYS = {
    "catl2": "cat_l2",
    "categoricalSlotIndexes": "categorical_feature",
    "featureFractionByNode": "feature_fraction_bynode",
    "maxPosition": "lambdarank_truncation_level",
    "minDataPerBin": "min_data_in_bin",
    "xGBoostDartMode": "xgboost_dart_mode",
}
ELSEWHERE = set()


def shows(*names):
    ELSEWHERE.update(names)
    return lambda test: test


def plain_predictions(data, params):
    keys = {KEYS.get(n, re.sub("[A-Z]", r"_\g<0>", n).lower()): v for n, v in params.items()}
    dataset = plain_dataset(data, categorical_feature=keys.pop("categorical_feature"))
    return lightgbm.train({"verbosity": -1, **keys}, dataset).predict(data.x)


@pytest.fixture(scope="module")
def inputs(spark):
    tables = {task: table(task) for task in ("binary", "ranking")}
    return {task: (data, data.frame(spark)) for task, data in tables.items()}


@pytest.mark.parametrize(("name", "value", "needs"), ON_TREES, ids=[case[0] for case in ON_TREES])
def test_a_param_changes_the_trees_as_in_lightgbm(inputs, name, value, needs):
    without = {"objective": "binary", "numIterations": 15, "categoricalSlotIndexes": CATEGORICAL}
    without |= needs
    params = {**without, name: value}
    is_ranker = "rank" in params["objective"]
    data, frame = inputs["ranking" if is_ranker else "binary"]
    expected = plain_predictions(data, params)
    assert np.abs(expected - plain_predictions(data, without)).max() > 1e-4

    if params.pop("extra_trees", False):
        params["passThroughArgs"] = "extra_trees=true"
    if is_ranker:
        stage = LightGBMRanker(groupCol="query", **params)
    else:
        stage = (LightGBMClassifier if params["objective"] == "binary" else LightGBMRegressor)(
            **params
        )
    assert_allclose(outputs(stage.fit(frame), frame), expected, rtol=0, atol=1e-6)


@shows("binSampleCount", "dataRandomSeed")
def test_the_sample_decides_the_thresholds(inputs):
    def thresholds(**params):
        model = LightGBMClassifier(numIterations=30, minDataPerBin=1, **params).fit(
            inputs["binary"][1]
        )
        splits = model.toBooster().trees_to_dataframe().query("split_feature == 'Column_1'")
        return set(splits["threshold"])

    few = thresholds(binSampleCount=12)
    assert len(few) <= 13 < len(thresholds())
    assert few == thresholds(binSampleCount=12) != thresholds(binSampleCount=12, dataRandomSeed=2)


@shows("metric", "evalAt", "isProvideTrainingMetric")
def test_the_params_of_metrics_decide_the_history(inputs):
    data, frame = inputs["ranking"]
    stage = LightGBMRanker(groupCol="query", numIterations=3, metric="map", evalAt=[2, 7])
    assert stage.fit(frame).getMetricHistory().shape == (1, 2)
    model = stage.setIsProvideTrainingMetric(True).fit(frame)
    assert model.getMetricHistory().shape == (3, 2)
    expected = plain_metrics(model, data, objective="lambdarank", metric="map", eval_at=[2, 7])
    assert last_metrics(model, "training") == pytest.approx(expected)


@shows("earlyStoppingRound", "improvementTolerance")
def test_the_params_of_early_stopping_decide_the_iterations(inputs):
    data, frame = inputs["binary"]
    held = data.columns["held_out"]
    kept = []
    for patience, tolerance in [(1, 0.0), (40, 0.0), (40, 0.05)]:
        training = plain_dataset(data.take(~held))
        plain = lightgbm.train(
            {"objective": "binary", "learning_rate": 0.6, "verbosity": -1},
            training,
            valid_sets=plain_dataset(data.take(held), reference=training),
            callbacks=[lightgbm.early_stopping(patience, min_delta=tolerance, verbose=False)],
        )
        stage = LightGBMClassifier(learningRate=0.6, validationIndicatorCol="held_out")
        model = stage.setEarlyStoppingRound(patience).setImprovementTolerance(tolerance).fit(frame)
        assert model.getBoosterNumTotalIterations() == plain.best_iteration
        assert model.getBoosterBestIteration() == plain.best_iteration - 1
        kept.append((plain.best_iteration, len(model.getMetricHistory())))
    assert len(set(kept)) == 3


@shows("parallelism", "topK")
def test_the_votes_decide_the_trees(inputs):
    stage, frame = LightGBMClassifier(numIterations=5, numTasks=2), inputs["binary"][1]
    by_rows = stage.fit(frame)
    by_votes = stage.setParallelism("voting_parallel").fit(frame)
    by_one_vote = stage.setTopK(1).fit(frame)
    assert trees(by_votes) != trees(by_one_vote) != trees(by_rows)
    assert by_votes.getTrainingReport().parallelism == "voting_parallel"


@shows("numThreads", "deviceType", "deterministic", "isEnableSparse", "verbosity")
def test_what_must_not_change_the_trees_is_in_the_report_and_in_lightgbms_own_record(inputs):
    stage, frame = LightGBMClassifier(numIterations=2), inputs["binary"][1]
    before = stage.fit(frame)
    stage.setParams(numThreads=1, deterministic=True, isEnableSparse=False, verbosity=0)
    after = stage.fit(frame)
    for line in ("[deterministic: 1]", "[is_enable_sparse: 0]", "[verbosity: 0]"):
        assert line in after.getNativeModel()
        assert line not in before.getNativeModel()
    threads = [model.getTrainingReport().workers[0].threads for model in (before, after)]
    assert threads[0] > threads[1] == 1
    assert_allclose(outputs(after, frame), outputs(before, frame), rtol=0, atol=1e-9)
    with pytest.raises(DeviceUnavailableError, match="ignores deterministic=true"):
        stage.setDeviceType("gpu").fit(frame)


def test_no_param_is_left_out(spark):
    reaching = set()
    for estimator in (LightGBMClassifier, LightGBMRegressor, LightGBMRanker):
        declarations = estimator()._java_obj.declarations().iterator()
        while declarations.hasNext():
            if (declared := declarations.next())._2().isDefined():
                reaching.add(declared._1().name())
    assert reaching == {name for name, _, _ in ON_TREES} | ELSEWHERE
