"""LightGBM's own CUDA learner behind its guards: a good model or a refusal, and a live JVM."""

import os
from pathlib import Path

import numpy as np
import pytest
from pyspark.errors import IllegalArgumentException

from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from lightgbm_spark._native_build import tools, upstream_sources
from support import CATEGORICAL, NATIVE_HOME, Table, outputs, sparse, table

BAGGING = {"baggingFraction": 0.7, "baggingFreq": 1}


@pytest.fixture(scope="module")
def upstream_library():
    """Built here, unless UPSTREAM_CUDA_LIBRARY names one."""
    if prebuilt := os.environ.get("UPSTREAM_CUDA_LIBRARY"):
        return prebuilt
    work, objects = NATIVE_HOME / "build", NATIVE_HOME / "upstream"
    options = [
        f"-DLIGHTGBM_SOURCE_DIR={upstream_sources(work)}",
        f"-DCMAKE_CUDA_COMPILER={tools.nvcc(work)}",
        "-DCMAKE_CUDA_ARCHITECTURES=native",
    ]
    cmake, sources = tools.cmake(work), Path(__file__).with_name("upstream")
    tools.run("Configuring", [cmake, "-S", sources, "-B", objects, *options])
    tools.run("Compiling", [cmake, "--build", objects, "-j", str(os.cpu_count())])
    return objects / "lib_lightgbm.so"


@pytest.fixture(autouse=True)
def on_the_path(library_path, upstream_library):
    library_path(upstream_library)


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
    # One against the rest: between sets of categories it ignores min_data_per_group.
    stage = estimator(
        numIterations=30, categoricalSlotIndexes=CATEGORICAL, maxCatToOnehot=64, **params
    )
    on_cpu = outputs(stage.fit(frame), frame)
    model = stage.setDeviceType("cuda").fit(frame)

    assert model.getTrainingReport().workers[0].learner == "upstream CUDA Tree Learner"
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
