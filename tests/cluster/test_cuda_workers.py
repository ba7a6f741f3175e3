"""Our learner on two executors, whose workers share GPU 0 through Spark's resources."""

import signal
import time

import numpy as np
import pytest
from held import PORTS, STEADY_EXECUTORS, Held

from background import in_background
from lightgbm_spark import LightGBMClassifier, LightGBMRegressionModel, LightGBMRegressor
from support import CATEGORICAL, generated, metric_of, plain_model, table, trees, wait_until

HARD = {
    "deviceType": "cuda",
    "categoricalSlotIndexes": CATEGORICAL,
    "baggingFraction": 0.7,
    "baggingFreq": 1,
    "featureFraction": 0.8,
    "validationIndicatorCol": "held_out",
}
LONG = {**HARD, "numTasks": 2, "numIterations": 2000, "numLeaves": 8, "learningRate": 0.01}


@pytest.fixture(scope="module")
def cluster(start_cluster, gpu_settings):
    return start_cluster(2, cores=2, **gpu_settings(["0"], 0.5), **STEADY_EXECUTORS)


@pytest.fixture(scope="module")
def wide():
    data = table("binary", 20000).by_label()
    data.x = np.hstack([data.x, np.random.default_rng(1).normal(size=(20000, 57))])
    return data


@pytest.fixture(scope="module")
def large(cluster):
    return generated(cluster.spark, 100_000, 50).drop("x").localCheckpoint()


def test_workers_splits_and_partitions_change_no_tree(cluster, wide):
    stage = LightGBMClassifier(**HARD, metric="auc", earlyStoppingRound=3, learningRate=0.4)
    models = {}
    for partitions in (3, 17):
        frame = wide.frame(cluster.spark, partitions=partitions)
        for workers in (1, 2, 4):
            for split in ("data_parallel", "feature_parallel"):
                stage.setNumTasks(workers).setParallelism(split)
                models[partitions, workers, split] = stage.fit(frame)

    alone = models[3, 1, "data_parallel"]
    assert 5 < alone.getTrainingReport().bestIteration < 90
    assert "cat_threshold" in trees(alone)
    all_bins = alone.getTrainingReport().workers[0].binBytes
    for (_, workers, split), model in models.items():
        report = model.getTrainingReport()
        assert trees(model) == trees(alone)
        assert (len(report.workers), report.recoveries) == (workers, [])
        assert report.parallelism == (split if workers > 1 else "serial")
        for worker in report.workers:
            assert worker.binBytes == pytest.approx(all_bins / workers, rel=0.05)


def heavy(device):
    """A fit that takes much more memory than the slack of `Held`."""
    stage = LightGBMRegressor(deviceType=device, numTasks=2, numIterations=1, numThreads=2)
    stage.setNumLeaves(255).setMinDataInLeaf(10_000).setBinSampleCount(5000)
    return stage.setValidationIndicatorCol("held_out").setDriverListenPort(PORTS[0])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_twenty_fits_leave_nothing_behind(cluster, large, device, request):
    stage, frame = heavy(device), large

    def after(fits):
        for _ in range(fits):
            stage.fit(frame)
        return Held.by(cluster, request.config.getoption("--gpu"))

    before = after(5)
    assert after(20).beyond(before) == {}


def test_cancelling_frees_all_that_a_fit_holds(cluster, large, request):
    stage, frame = heavy("cuda"), large
    stage.fit(frame)
    before = Held.by(cluster, request.config.getoption("--gpu"))
    stage.setNumIterations(10**7).setLearningRate(1e-4)
    with in_background(cluster.spark, stage, frame) as fit:
        fit.await_progress()
        during = Held.by(cluster, request.config.getoption("--gpu"))
        cluster.spark.sparkContext.cancelAllJobs()
        with pytest.raises(Exception, match="cancelled"):
            fit.result()
    memory = "GPU MiB" if request.config.getoption("--gpu") else "native MiB"
    assert {"sockets", "cached", memory} <= during.beyond(before).keys()
    wait_until(lambda: not Held.by(cluster, request.config.getoption("--gpu")).beyond(before), 20)


def recomputable(spark):
    """Unlike a local checkpoint, these rows outlive the executor that has them."""
    return table("regression").frame(spark, checkpointed=False)


@pytest.mark.parametrize("split", ["data_parallel", "feature_parallel"])
def test_a_killed_executor_costs_only_the_last_rounds(cluster, split):
    frame = recomputable(cluster.spark)
    stage = LightGBMRegressor(**LONG, parallelism=split)
    cluster.await_executors(2)
    with in_background(cluster.spark, stage, frame) as fit:
        fit.await_progress()
        victim = min(cluster.executors())
        # A checkpoint falls due after 5 seconds, and is sent before the next round is reported.
        cluster.signal(victim, signal.SIGSTOP)
        time.sleep(5)
        cluster.signal(victim, signal.SIGCONT)
        fit.await_progress()  # This round may have ended before the pause.
        fit.await_progress()
        cluster.signal(victim)
        model = fit.result()

    report = model.getTrainingReport()
    assert f"executor {victim} " in report.recoveries[0]
    assert "was lost. Spark says: " in report.recoveries[0]
    assert 0 < report.resumedRounds < stage.getNumIterations()
    assert trees(model) == trees(stage.setNumTasks(1).fit(frame))


def test_a_frozen_worker_is_named_and_replaced(cluster):
    frame = recomputable(cluster.spark)
    stage = LightGBMRegressor(**LONG, timeout=10, checkpointInterval=50)
    cluster.await_executors(2)
    with in_background(cluster.spark, stage, frame) as fit:
        fit.await_progress()
        victim = max(cluster.executors())
        cluster.signal(victim, signal.SIGSTOP)
        model = fit.result()

    cause = model.getTrainingReport().recoveries[0]
    assert f"executor {victim} " in cause
    assert cause.endswith("showed no sign of life for the timeout of 10.0 s")
    assert victim not in cluster.executors()
    assert trees(model) == trees(stage.setNumTasks(1).fit(frame))


def test_scoring_takes_the_gpu_that_spark_gave_the_task(cluster):
    booster = plain_model(table("regression"), 4000, num_leaves=2)
    model = LightGBMRegressionModel.loadNativeModelFromString(booster.model_to_string())
    frame = generated(cluster.spark, 100_000, 7)
    totals = {}
    for device in ("cpu", "auto", "cuda"):
        scored = model.setInferenceDevice(device).transform(frame)
        total = scored.selectExpr("sum(hash(label, prediction))")
        totals[device] = total.collect()[0][0], metric_of(total, "gpuRows")
    assert len({total for total, _ in totals.values()}) == 1
    assert 0 == totals["cpu"][1] < totals["auto"][1] < totals["cuda"][1] == 100_000
