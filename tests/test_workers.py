"""Several workers with LightGBM's own learners, as threads of the local executor."""

import contextlib
import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyspark.errors import IllegalArgumentException
from pyspark.ml.linalg import Vectors
from sklearn.metrics import roc_auc_score

from background import in_background
from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import (
    CATEGORICAL,
    Table,
    last_metrics,
    outputs,
    plain_metrics,
    plain_model,
    sparse,
    table,
    trees,
    wait_until,
)

COMMON = {"numTasks": 3, "numIterations": 5, "categoricalSlotIndexes": CATEGORICAL}
MEASURED = {"validationIndicatorCol": "held_out", "isProvideTrainingMetric": True}


@pytest.mark.parametrize("vector", [Vectors.dense, sparse])
def test_workers_reach_the_scores_of_plain_lightgbm(spark, vector):
    data = table("regression").by_label()
    frame = data.frame(spark, vector)
    model = LightGBMRegressor(**COMMON, numLeaves=8).fit(frame)

    report = model.getTrainingReport()
    assert report.parallelism == "data_parallel"
    assert [worker.rows for worker in report.workers] == [1000] * 3
    assert all(worker.bytesSent > 0 and worker.exchanges > 0 for worker in report.workers)
    assert_allclose(outputs(model, frame), plain_model(data, 5, num_leaves=8).predict(data.x), 1e-5)


def test_voting_sends_less_and_loses_little(spark):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 60))
    data = Table(x, x[:, 0] + np.sin(2 * x[:, 1]) + 0.3 * rng.normal(size=3000)).by_label()
    frame = data.frame(spark)
    by_rows = LightGBMRegressor(numTasks=3, numIterations=20, numLeaves=8)
    voting = by_rows.copy().setParallelism("voting_parallel").setTopK(3)
    models = [stage.fit(frame) for stage in (by_rows, voting)]

    assert models[1].getTrainingReport().parallelism == "voting_parallel"
    sent = [model.getTrainingReport().workers[0].bytesSent for model in models]
    losses = [np.mean((outputs(model, frame) - data.y) ** 2) for model in models]
    assert sent[1] < sent[0] / 3
    assert losses[1] == pytest.approx(losses[0], rel=0.02)


@pytest.mark.parametrize("least_rows", [1, 20])
def test_voting_adds_up_no_histogram_that_a_worker_has_not_built(spark, least_rows):
    """LightGBM by itself has a loss that is a third too high here, or many times."""
    data, held_out = table("regression", 12000), table("regression", 30000, seed=1)
    stage = LightGBMRegressor(**COMMON, parallelism="voting_parallel", minDataInLeaf=least_rows)
    model = stage.setNumTasks(2).setNumIterations(100).fit(data.by_label().frame(spark))
    alone = plain_model(data, 100, min_data_in_leaf=least_rows).predict(held_out.x)
    assert plain_metrics(model, held_out)["l2"] == pytest.approx(
        np.mean((alone - held_out.y) ** 2), rel=0.02
    )
    assert "[top_k: 20]" in model.getNativeModel()


def test_a_cancelled_vote_kills_no_process(spark):
    data = table("regression")
    data.x[:, 0] = 0  # LightGBM drops it, and a vote of zeros would name it.
    frame = data.frame(spark)
    stage = LightGBMRegressor(**COMMON, parallelism="voting_parallel")
    for _ in range(3):
        with in_background(spark, stage.setNumIterations(10**6), frame) as fit:
            fit.await_progress()
            spark.sparkContext.cancelAllJobs()
            with pytest.raises(Exception, match="cancelled"):
                fit.result()
    assert len(stage.setNumIterations(1).fit(frame).getTrainingReport().workers) == 3


def test_balanced_bagging_needs_a_positive_row_on_every_worker(spark):
    data = table("binary", 600)
    data.y[:] = np.arange(600) == 7
    stage = LightGBMClassifier(**COMMON, negBaggingFraction=0.5, baggingFreq=1)
    with pytest.raises(
        IllegalArgumentException, match=r"ignores negBaggingFraction=0\.5 on a work"
    ):
        stage.fit(data.frame(spark))


@pytest.mark.parametrize(
    ("task", "params", "weighted"),
    [
        ("regression", {"objective": "regression", "reg_sqrt": "true"}, True),
        ("regression", {"objective": "regression_l1"}, False),
        ("regression", {"objective": "quantile", "alpha": 0.83}, False),
        ("regression", {"objective": "quantile", "alpha": 0.83}, True),
        ("regression", {"objective": "quantile", "alpha": 0.3, "reg_sqrt": "true"}, True),
        ("regression", {"objective": "mape"}, False),
        ("positive", {"objective": "poisson"}, True),
        ("share", {"objective": "cross_entropy"}, True),
        ("share", {"objective": "cross_entropy_lambda"}, True),
    ],
)
def test_the_initial_score_is_that_of_all_rows(spark, task, params, weighted):
    data = table(task, 200).by_label()
    params = {**params, "min_gain_to_split": 1e9}
    arguments = " ".join(f"{key}={value}" for key, value in params.items())
    stage = LightGBMRegressor(numTasks=3, numIterations=1, passThroughArgs=arguments)
    model = (stage.setWeightCol("weight") if weighted else stage).fit(data.frame(spark))
    expected = plain_model(data, 1, weighted, **params).predict(data.x[:1])
    assert model.predict(Vectors.dense(data.x[0])) == pytest.approx(expected[0], rel=1e-7)


def test_quantile_loss_on_sorted_rows_has_the_coverage_of_one_worker(spark):
    data = table("regression", 12000).by_label()
    frame = data.frame(spark)
    stage = LightGBMRegressor(**COMMON, objective="quantile", alpha=0.9).setNumIterations(60)
    expected = plain_model(data, 60, objective="quantile", alpha=0.9).predict(data.x)
    coverage = np.mean(data.y <= outputs(stage.fit(frame), frame))
    assert coverage == pytest.approx(np.mean(data.y <= expected), abs=0.01)


@pytest.mark.parametrize(
    ("task", "estimator", "objective", "metrics"),
    [
        (
            "binary",
            LightGBMClassifier,
            "binary",
            "auc,average_precision,binary_logloss,binary_error",
        ),
        ("multiclass", LightGBMClassifier, "multiclass", "multi_logloss,multi_error,auc_mu"),
        ("multiclass", LightGBMClassifier, "multiclassova", "auc_mu"),
        ("regression", LightGBMRegressor, "regression", "l1,l2,rmse,r2,huber,fair,quantile,mape"),
        ("positive", LightGBMRegressor, "gamma", "gamma,gamma_deviance,poisson,tweedie"),
        ("share", LightGBMRegressor, "cross_entropy", "cross_entropy,cross_entropy_lambda,kldiv"),
        ("ranking", LightGBMRanker, "lambdarank", "ndcg,map"),
    ],
)
def test_metrics_are_those_of_all_rows(spark, task, estimator, objective, metrics):
    data = table(task).by_label()
    stage = estimator(**COMMON, **MEASURED, objective=objective, metric=metrics, weightCol="weight")
    model = (stage.setGroupCol("query") if task == "ranking" else stage).fit(data.frame(spark))

    params = {
        "objective": objective,
        "metric": metrics,
        "num_class": 1 + 3 * (task == "multiclass"),
    }
    held_out = data.columns["held_out"]
    # For cross_entropy and kldiv, LightGBM adds up the weights as floats.
    tolerance = 1e-6 if task == "share" else 1e-9
    for name, rows in (("training", ~held_out), ("validation", held_out)):
        expected = plain_metrics(model, data.take(rows), weighted=True, **params)
        assert last_metrics(model, name) == pytest.approx(expected, rel=tolerance)


def test_auc_ranks_rows_whose_probability_rounds_to_1(spark):
    data = table("binary")
    data.columns["start"] = 60 + 9 * data.y + 10 * data.x[:, 1]
    stage = LightGBMClassifier(numTasks=2, numIterations=1, metric="auc", initScoreCol="start")
    model = stage.fit(data.frame(spark))
    scores = data.columns["start"] + model.toBooster().predict(data.x, raw_score=True)
    assert last_metrics(model, "training")["auc"] == pytest.approx(roc_auc_score(data.y, scores))


def test_the_training_auc_of_dart_is_that_of_all_its_trees(spark):
    data = table("binary")
    stage = LightGBMClassifier(
        **COMMON, boostingType="dart", skipDrop=0, dropRate=0.5, metric="auc"
    )
    model = stage.setIsProvideTrainingMetric(True).fit(data.frame(spark))
    expected = plain_metrics(model, data, objective="binary", metric="auc")
    assert last_metrics(model, "training") == pytest.approx(expected, rel=1e-6)
    assert "shrinkage=-" not in model.getNativeModel()


def test_a_worker_may_have_no_validation_rows_and_one_class(spark):
    data = table("binary", 600)
    data.y[:] = np.arange(600) == 7
    data.columns["held_out"] = np.arange(600) == 3
    stage = LightGBMClassifier(**COMMON, validationIndicatorCol="held_out")
    model = stage.fit(data.frame(spark))
    expected = plain_metrics(model, data.take([3]), objective="binary")
    assert last_metrics(model, "validation") == pytest.approx(expected, rel=1e-9)
    assert lightgbm.Booster(model_str=model.getNativeModel()).num_trees() > 1


def test_workers_stop_at_the_best_round_of_all_validation_rows(spark):
    data = table("binary").by_label()
    stage = LightGBMClassifier(**COMMON, validationIndicatorCol="held_out", metric="auc")
    stage.setNumIterations(100).setEarlyStoppingRound(3).setLearningRate(0.6)
    model = stage.fit(data.frame(spark))

    (series,) = model.getTrainingReport().history
    best = plain_metrics(model, data.take(data.columns["held_out"]), metric="auc")["auc"]
    assert max(series.values) == series.values[-4] == pytest.approx(best, rel=1e-9)
    assert model.getNativeModel().count("Tree=") == len(series.values) - 3


def test_queries_stay_whole_however_unequal_they_are(spark):
    data = table("ranking", 400)
    data.columns["query"] = np.repeat([0, 1, 2], [390, 6, 4])
    stage = LightGBMRanker(**COMMON, groupCol="query")
    workers = stage.fit(data.frame(spark)).getTrainingReport().workers
    assert [worker.rows for worker in workers] == [390, 6, 4]
    with pytest.raises(IllegalArgumentException, match="training queries, and there are 3"):
        stage.setNumTasks(4).fit(data.frame(spark))


def test_small_data_gets_one_worker(spark):
    report = LightGBMRegressor(numIterations=1).fit(table("regression").frame(spark))
    assert report.getTrainingReport().parallelism == "serial"


def test_fits_that_each_want_every_slot_queue_and_finish(spark):
    frame = table("regression").frame(spark)
    stage = LightGBMRegressor(**COMMON).setNumTasks(spark.sparkContext.defaultParallelism)
    with ThreadPoolExecutor(3) as threads:
        models = list(threads.map(lambda _: stage.copy().fit(frame), range(3)))
    assert len({trees(model) for model in models}) == 1
    assert not any(model.getTrainingReport().recoveries for model in models)


def test_no_openmp_thread_outlives_its_fit(spark, jvm):
    def native_threads():
        """They take the name of a task's thread. An OpenCL driver keeps some from earlier fits."""
        names = []
        for path in Path(f"/proc/{jvm.pid}/task").iterdir():
            with contextlib.suppress(OSError):
                names.append((path / "comm").read_text())
        java = [each.getName() for each in spark._jvm.Thread.getAllStackTraces().keySet().toArray()]
        all_, of_java = (sum(n.startswith("Executor task") for n in ns) for ns in (names, java))
        return all_ - of_java

    frame = table("regression").frame(spark)
    before = native_threads()
    print("native threads before:", before)
    # More than any earlier fit has had, whose threads it could otherwise take over.
    LightGBMRegressor(**COMMON, numThreads=os.cpu_count() + 8).fit(frame)
    # Half of what one worker would leave, since Java's own come and go between the two looks.
    wait_until(lambda: native_threads() < before + 4, 10)


def test_a_taken_port_is_passed_over_unless_it_is_the_only_one(spark):
    frame = table("regression", 300).frame(spark)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        stage = LightGBMRegressor(**COMMON, defaultListenPort=port, driverListenPort=port)
        assert len(stage.fit(frame).getTrainingReport().workers) == 3
        stage.setListenPortCount(1)
        with pytest.raises(IllegalArgumentException, match=f"{port} .*Change driverListenPort"):
            stage.fit(frame)
        with pytest.raises(IllegalArgumentException, match=f"{port} .*Change defaultListenPort"):
            stage.setDriverListenPort(0).fit(frame)


def test_only_a_single_worker_does_without_the_drivers_port(spark):
    frame = table("regression", 300).frame(spark)
    settings = spark.sparkContext._jsc.sc().conf()
    # The driver listens elsewhere, and the workers are turned away by this socket.
    with socket.socket() as wall:
        wall.bind(("127.0.0.1", 0))
        stage = LightGBMRegressor(numIterations=2, driverListenPort=wall.getsockname()[1])
        expected = trees(stage.fit(frame))
        settings.set("spark.driver.bindAddress", "127.0.0.2")
        try:
            assert trees(stage.fit(frame)) == expected
            with pytest.raises(Exception, match=r"cannot reach the driver.*\n.* tried 4 times"):
                stage.setNumTasks(2).fit(frame)
        finally:
            settings.remove("spark.driver.bindAddress")


def test_one_workers_error_is_what_the_user_sees(spark):
    data = table("share", 600)
    data.columns["weight"][5] = 0
    stage = LightGBMRegressor(**COMMON, objective="cross_entropy_lambda", weightCol="weight")
    with pytest.raises(IllegalArgumentException, match="at least one weight is non-positive"):
        stage.fit(data.frame(spark))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"numTasks": 5000}, r"numTasks=5000, but this cluster can hold \d+ at most"),
        ({"parallelism": "feature_parallel"}, 'CPU .* not support parallelism="feature_parallel"'),
        ({"passThroughArgs": "use_quantized_grad=true"}, "use_quantized_grad=true .* wrong on sev"),
        ({"passThroughArgs": "histogram_pool_size=9"}, "ignores histogram_pool_size=9 .* on sev"),
        ({"passThroughArgs": "interaction_constraints=[0],[1]"}, "interaction_con.* wrong on sev"),
        ({"minDataInLeaf": 0}, "minDataInLeaf=0 wrong on several workers"),
        ({"parallelism": "voting_parallel", "featureFractionByNode": 0.5}, "ByNode=0.5 wrong"),
        ({"passThroughArgs": "mc=1 mc_method=advanced"}, "ignores mc_method=advanced"),
        ({"passThroughArgs": "tree_learner=serial"}, "tree_learner=serial .* contradicts numTasks"),
        (
            {"parallelism": "data_parallel", "passThroughArgs": "tree=voting"},
            "contradicts tree=voting",
        ),
    ],
)
def test_what_workers_cannot_do_is_refused_before_any_row_is_read(unreadable, params, message):
    with pytest.raises(IllegalArgumentException, match=message):
        LightGBMClassifier(**{"numTasks": 2, **params}).fit(unreadable)
