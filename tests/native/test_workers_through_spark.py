"""Several workers of our learner, as threads of the local executor."""

from concurrent.futures import wait

import numpy as np
import pytest
from pyspark.errors import IllegalArgumentException
from pyspark.ml.functions import array_to_vector

from background import in_background
from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import CATEGORICAL, Table, generated, sparse, table, trees

COMMON = {
    "deviceType": "cuda",
    "passThroughArgs": "gpu_device_id=0",
    "numIterations": 8,
    "categoricalSlotIndexes": CATEGORICAL,
    "weightCol": "weight",
    "baggingFraction": 0.7,
    "baggingFreq": 1,
    "validationIndicatorCol": "held_out",
    "parallelism": "data_parallel",
}


@pytest.fixture(autouse=True)
def on_the_path(library_path, cuda_library):
    library_path(cuda_library)


@pytest.mark.parametrize(
    ("task", "estimator", "params"),
    [
        ("multiclass", LightGBMClassifier, {"objective": "multiclass", "initScoreCol": "start"}),
        ("regression", LightGBMRegressor, {"objective": "quantile", "boostingType": "dart"}),
        ("ranking", LightGBMRanker, {"groupCol": "query", "earlyStoppingRound": 2}),
    ],
)
def test_sparse_rows_give_the_trees_and_the_metrics_of_one_worker(spark, task, estimator, params):
    data = table(task).by_label()
    data.x = np.hstack([data.x, np.zeros((len(data.y), 40))])
    data.columns["starts"] = data.x[:, 1:5] / 4
    frame = data.frame(spark, sparse).withColumn("start", array_to_vector("starts"))
    stage = estimator(**COMMON, **params)
    alone = stage.fit(frame)
    for split in ("data_parallel", "feature_parallel"):
        model = stage.setNumTasks(3).setParallelism(split).fit(frame)
        assert model.getTrainingReport().parallelism == split
        assert trees(model) == trees(alone)
        histories = (fitted.getTrainingReport().history for fitted in (model, alone))
        for ours, expected in zip(*histories, strict=True):
            assert ours.values == pytest.approx(expected.values, rel=1e-11)


@pytest.mark.parametrize(
    ("rows", "columns", "leaves", "expected"),
    [(2000, 100, 31, "feature_parallel"), (600_000, 2, 3, "data_parallel")],
)
def test_by_default_wide_data_is_split_by_columns_and_long_data_by_rows(
    spark, rows, columns, leaves, expected
):
    x = np.random.default_rng(0).normal(size=(rows, columns))
    frame = Table(x, x[:, 0] + x[:, 1]).frame(spark)
    stage = LightGBMRegressor(
        deviceType="cuda", passThroughArgs="gpu_device_id=0", numTasks=2, numIterations=3
    ).setNumLeaves(leaves)
    auto = stage.fit(frame).getTrainingReport()
    reports = {
        split: stage.setParallelism(split).fit(frame).getTrainingReport()
        for split in ("data_parallel", "feature_parallel")
    }
    assert min(reports, key=lambda split: reports[split].workers[0].bytesSent) == expected
    assert auto.parallelism == expected
    assert auto.autoReason.startswith(f"{expected}: a tree takes about")


def test_a_slow_network_gets_the_split_that_sends_fewer_bytes(spark, request):
    key = "spark.lightgbm.networkGbps"
    request.addfinalizer(lambda: spark.conf.unset(key))
    frame = generated(spark, 200_000, 3)
    stage = LightGBMRegressor(deviceType="cuda", gpu_device_id=0, numTasks=2, numIterations=3)
    stage.setNumLeaves(3)

    def report(gbps):
        spark.conf.set(key, gbps)
        return stage.fit(frame).getTrainingReport()

    slow, fast = report("0.1"), report("8")  # Above 8, the model would expect NCCL.
    assert (slow.parallelism, fast.parallelism) == ("data_parallel", "feature_parallel")
    assert slow.workers[0].bytesSent < fast.workers[0].bytesSent
    for wrong in ("0", "fast", "NaN"):
        with pytest.raises(IllegalArgumentException, match=f"{key} must be a positive number"):
            report(wrong)


def test_by_default_an_objective_of_the_users_own_sees_each_row_on_one_worker(spark):
    x = np.random.default_rng(0).normal(size=(2000, 100))

    def squared(scores, rows):
        assert len(scores) == 1000
        return scores - rows.get_label(), np.ones(1000)

    stage = LightGBMRegressor(deviceType="cuda", gpu_device_id=0, numTasks=2, numIterations=2)
    report = stage.setFobj(squared).fit(Table(x, x[:, 0]).frame(spark)).getTrainingReport()
    assert report.autoReason == "data_parallel: the objective is the user's own"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"parallelism": "voting_parallel"}, 'CUDA .* not support parallelism="voting_parallel"'),
        ({"passThroughArgs": "cegb_penalty_split=1"}, "not support cegb_penalty_split=1"),
    ],
)
def test_other_combinations_are_refused_by_name(unreadable, params, message):
    with pytest.raises(IllegalArgumentException, match=message):
        LightGBMClassifier(deviceType="cuda", numTasks=2, **params).fit(unreadable)


def test_each_worker_of_a_column_split_needs_a_column(spark):
    x = np.column_stack([np.arange(100.0), np.zeros(100)])
    stage = LightGBMRegressor(deviceType="cuda", passThroughArgs="gpu_device_id=0 tree=feature")
    with pytest.raises(IllegalArgumentException, match="can be split, and there are 1"):
        stage.setNumTasks(2).fit(Table(x, x[:, 0]).frame(spark))


@pytest.mark.parametrize(
    ("objective", "zeros"), [("tweedie", "label"), ("cross_entropy", "weight")]
)
def test_a_worker_whose_labels_or_weights_are_all_zero_changes_no_bit(spark, objective, zeros):
    data = table("share")
    (data.y if zeros == "label" else data.columns["weight"])[:2000] = 0
    frame = data.frame(spark)
    stage = LightGBMRegressor(**COMMON, objective=objective)
    assert trees(stage.setNumTasks(3).fit(frame)) == trees(stage.setNumTasks(1).fit(frame))


def test_fits_queue_for_the_one_gpu_and_can_be_cancelled_there(spark):
    frame = table("regression").frame(spark)
    endless = LightGBMRegressor(deviceType="cuda", numIterations=10**7, learningRate=1e-6)
    short = LightGBMRegressor(deviceType="cuda", numIterations=1)
    with in_background(spark, endless, frame) as first:
        first.await_progress()
        with in_background(spark, short, frame) as second:
            both = [first.future, second.future]
            assert not wait(both, timeout=5).done
            spark.sparkContext.cancelAllJobs()
            assert all("cancelled" in str(fit.exception()) for fit in both)
