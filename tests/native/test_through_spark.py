"""deviceType="cuda" with our library."""

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyspark.errors import IllegalArgumentException

import lightgbm_spark
from learning import train
from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import CATEGORICAL, Table, outputs, sparse, table, trees

COMMON = {"numIterations": 10, "categoricalSlotIndexes": CATEGORICAL, "weightCol": "weight"}
BAGGING = {"baggingFraction": 0.6, "baggingFreq": 1}
PLAIN_BAGGING = {"bagging_fraction": 0.6, "bagging_freq": 1}


@pytest.fixture(autouse=True)
def on_the_path(library_path, cuda_library):
    library_path(cuda_library)


@pytest.mark.parametrize(
    ("task", "estimator", "ours", "theirs"),
    [
        ("binary", LightGBMClassifier, {"maxDepth": 3}, {"objective": "binary", "max_depth": 3}),
        (
            "multiclass",
            LightGBMClassifier,
            {"objective": "multiclass"},
            {"objective": "multiclass", "num_class": 4},
        ),
        ("regression", LightGBMRegressor, {"boostingType": "dart"}, {"boosting": "dart"}),
        (
            "binary",
            LightGBMClassifier,
            {"passThroughArgs": "use_quantized_grad=true num_grad_quant_bins=8 seed=3"},
            {
                "objective": "binary",
                "use_quantized_grad": True,
                "num_grad_quant_bins": 8,
                "seed": 3,
            },
        ),
        ("regression", LightGBMRegressor, {"boostingType": "rf"}, {"boosting": "rf"}),
        (
            "ranking",
            LightGBMRanker,
            {"groupCol": "query", "maxPosition": 30},
            {"objective": "lambdarank"},
        ),
    ],
)
def test_a_fit_gives_the_model_of_the_library_itself(spark, task, estimator, ours, theirs):
    data = table(task)
    frame = data.frame(spark)
    model = estimator(deviceType="cuda", **COMMON, **BAGGING, **ours).fit(frame)

    report = model.getTrainingReport()
    assert (report.device, report.workers[0].learner) == ("cuda", "CUDA Tree Learner")
    assert "verify" in report.seconds
    expected = train(data, 10, **PLAIN_BAGGING, **theirs).predict(data.x)
    assert_allclose(outputs(model, frame), expected, rtol=0, atol=1e-12)


def test_sparse_rows_wide_bins_and_unused_columns_reach_the_device_unchanged(spark):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(8000, 40)) * (rng.random((8000, 40)) < 0.08)
    x[:, 0], x[:, 1], x[:, 2] = 0, rng.normal(size=len(x)), rng.random(len(x)) < 0.9
    data = Table(x, x.sum(axis=1))
    expected = train(data, 4, categorical=[], max_bin=1000).predict(x)
    stage = LightGBMRegressor(deviceType="cuda", numIterations=4, maxBin=1000)
    for frame in (data.frame(spark), data.frame(spark, sparse)):
        assert_allclose(outputs(stage.fit(frame), frame), expected, rtol=0, atol=1e-12)


def test_bins_that_several_tasks_find_are_lightgbms(spark):
    rng = np.random.default_rng(0)
    x = np.c_[rng.integers(0, 9, (15_000, 30)), np.ones(15_000), rng.normal(size=(15_000, 30))]
    data = Table(x, x[:, ::4].sum(axis=1) + x[:, 29] % 2)
    frame = data.frame(spark)
    stage = LightGBMRegressor(deviceType="cuda", numIterations=4, categoricalSlotIndexes=[0, 29])
    expected = train(data, 4, categorical=[0, 29]).predict(x)
    assert_allclose(outputs(stage.fit(frame), frame), expected, rtol=0, atol=1e-12)


def test_partitions_sparsity_and_threads_change_no_bit(spark):
    data = table("binary")
    stopping = {"validationIndicatorCol": "held_out", "earlyStoppingRound": 3, "learningRate": 1}
    stage = LightGBMClassifier(**COMMON, **BAGGING, **stopping, binSampleCount=500)
    first = stage.setDeviceType("cuda").setNumThreads(1).fit(data.frame(spark, partitions=1))
    second = (
        stage.setDeviceType("auto").setNumThreads(3).fit(data.frame(spark, sparse, partitions=5))
    )

    assert trees(first) == trees(second)
    assert second.getTrainingReport().autoReason == "cuda: chosen"
    kept = lightgbm.Booster(model_str=first.getNativeModel()).num_trees()
    assert kept == first.getTrainingReport().bestIteration < 10


@pytest.mark.parametrize("arguments", ["device=cuda", "device_type=CUDA"])
def test_an_alias_in_pass_through_args_trains_on_cuda(spark, arguments):
    stage = LightGBMRegressor(numIterations=1, passThroughArgs=arguments)
    model = stage.fit(table("regression", 200).frame(spark))
    assert model.getTrainingReport().device == "cuda"
    assert "[device_type: cuda]" in model.getNativeModel()


@pytest.mark.parametrize("setting", ["cegb_penalty_split=1", "linear_tree=true"])
def test_an_unsupported_setting_is_refused_before_any_row_is_read(unreadable, setting):
    with pytest.raises(IllegalArgumentException) as failure:
        LightGBMClassifier(deviceType="cuda", passThroughArgs=setting).fit(unreadable)
    assert setting in str(failure.value)
    assert "CUDA Tree Learner" in str(failure.value)


def test_a_library_of_another_version_is_refused_by_name(
    unreadable, library_path, cuda_library, tmp_path
):
    version = lightgbm_spark.__version__.encode()
    other = b"9" * len(version)
    stale = tmp_path / "lib_lightgbm.so"
    stale.write_bytes(cuda_library.read_bytes().replace(b"library " + version, b"library " + other))
    library_path(stale)
    with pytest.raises(Exception, match=f"{stale} is of lightgbm-spark {other.decode()}"):
        LightGBMClassifier().fit(unreadable)
