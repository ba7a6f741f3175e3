"""LightGBM's own CUDA learner behind its guards: a good model or a refusal, and a live JVM."""

import numpy as np
import pytest
from pyspark.errors import IllegalArgumentException

from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import CATEGORICAL, Table, outputs, sparse, table

BAGGING = {"baggingFraction": 0.7, "baggingFreq": 1}


@pytest.mark.parametrize(
    ("task", "estimator", "params"),
    [
        ("binary", LightGBMClassifier, {"weightCol": "weight", **BAGGING}),
        (
            "binary",
            LightGBMClassifier,
            {"validationIndicatorCol": "held_out", "earlyStoppingRound": 5},
        ),
        ("binary", LightGBMClassifier, {"initScoreCol": "weight"}),
        ("binary", LightGBMClassifier, {"boostingType": "dart"}),
        ("binary", LightGBMClassifier, {"boostingType": "rf", **BAGGING}),
        ("multiclass", LightGBMClassifier, {"objective": "multiclass"}),
        ("regression", LightGBMRegressor, {}),
        ("regression", LightGBMRegressor, {"objective": "l1"}),
        ("positive", LightGBMRegressor, {"objective": "tweedie"}),
        ("ranking", LightGBMRanker, {"groupCol": "query"}),
    ],
)
def test_it_predicts_much_as_the_cpu_does(spark, task, estimator, params):
    frame = table(task, 20_000, nans=False).frame(spark, sparse)
    stage = estimator(numIterations=30, categoricalSlotIndexes=CATEGORICAL, **params)
    on_cpu = outputs(stage.fit(frame), frame)
    model = stage.setDeviceType("cuda").fit(frame)

    assert "verify" in model.getTrainingReport().seconds
    assert np.corrcoef(outputs(model, frame).ravel(), on_cpu.ravel())[0, 1] > 0.98


def random_table(levels, columns):
    rng = np.random.default_rng(0)
    return Table(rng.integers(0, levels, (5000, columns)).astype(float), rng.random(5000))


@pytest.mark.parametrize(
    ("data", "params", "message"),
    [
        (random_table(5, 600), {}, "divides by zero"),
        (random_table(300, 1), {"categoricalSlotIndexes": [0]}, "at most 256 bins"),
        (random_table(33, 1), {"categoricalSlotIndexes": [0]}, "a multiple of 32"),
        (table("regression"), BAGGING, "scores NaN wrongly with bagging"),
        (table("regression"), {"maxDepth": 7}, "ignores maxDepth=7"),
    ],
)
def test_its_faults_are_refused_and_auto_goes_round_them(spark, data, params, message):
    frame = data.frame(spark)
    regressor = LightGBMRegressor(numIterations=2, **params)
    with pytest.raises(IllegalArgumentException, match=f"CUDA Tree Learner .*{message}"):
        regressor.setDeviceType("cuda").fit(frame)
    report = regressor.setDeviceType("auto").fit(frame).getTrainingReport()
    assert report.device != "cuda"
    assert message in report.autoReason
