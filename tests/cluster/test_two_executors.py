"""LightGBM's own learners on two executors, whose traffic is encrypted."""

import re

import numpy as np
import pytest
from pyspark.errors import IllegalArgumentException
from pyspark.sql.functions import expr

import lightgbm_spark
from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import CATEGORICAL, generated, plain_metrics, plain_model, table

SETTINGS = {
    # Not spark.network.crypto, under which a busy local-cluster can fail to reach its master.
    "spark.ssl.enabled": "true",
    "spark.ssl.standalone.enabled": "false",
    "spark.driver.maxResultSize": "2m",
    "spark.executor.memoryOverhead": "512m",
}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(2, cores=2, **SETTINGS)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize(
    ("task", "estimator", "objective"),
    [
        ("binary", LightGBMClassifier, "binary"),
        ("regression", LightGBMRegressor, "regression"),
        ("ranking", LightGBMRanker, "lambdarank"),
    ],
)
def test_two_workers_match_the_held_out_loss_of_one(cluster, device, task, estimator, objective):
    # With sets of categories the two are different algorithms: see docs/clusters.md.
    frame = table(task, 40000).by_label().frame(cluster.spark)
    stage = estimator(deviceType=device, numIterations=100)
    stage.setPassThroughArgs("gpu_device_id=0" if device == "gpu" else "")
    if task == "ranking":
        stage.setGroupCol("query")
    if task == "ranking" and device == "gpu":
        # In single precision, even one worker's NDCG@1 varies by 0.2% from run to run.
        stage.setPassThroughArgs("gpu_device_id=0 gpu_use_dp=true")
    one, two = (stage.setNumTasks(count).fit(frame) for count in (1, 2))

    report = two.getTrainingReport()
    assert report.device == device
    assert len({worker.executor for worker in report.workers}) == 2
    # So many, since NDCG@1 of a few thousand queries is itself uncertain by half a percent.
    held_out = table(task, 600_000, seed=1)
    losses = [plain_metrics(model, held_out, objective=objective) for model in (one, two)]
    print("losses:", losses)
    assert losses[1] == pytest.approx(losses[0], rel=0.005)


def test_voting_trains_on_opencl(cluster):
    data = table("regression", 12000).by_label()
    stage = LightGBMRegressor(deviceType="gpu", numIterations=100, numTasks=2)
    stage.setParallelism("voting_parallel").setPassThroughArgs("gpu_device_id=0")
    model = stage.setCategoricalSlotIndexes(CATEGORICAL).fit(data.frame(cluster.spark))
    assert "[tree_learner: voting]" in model.getNativeModel()
    held_out = table("regression", 30000, seed=1)
    expected = np.mean((plain_model(data, 100).predict(held_out.x) - held_out.y) ** 2)
    assert plain_metrics(model, held_out)["l2"] == pytest.approx(expected, rel=0.02)


def test_validation_rows_do_not_pass_through_the_driver(cluster):
    noisy = generated(cluster.spark, 250_000, 20).withColumn("label", expr("label + randn(0)"))
    stage = LightGBMRegressor(numTasks=2, validationIndicatorCol="held_out", earlyStoppingRound=2)
    model = stage.setLearningRate(1).fit(noisy)
    assert model.getTrainingReport().bestIteration < 100


def test_more_workers_than_slots_are_refused_and_four_share_the_executors(cluster):
    frame = table("regression").frame(cluster.spark)
    with pytest.raises(IllegalArgumentException, match=r"numTasks=5, but .* can hold 4 at most"):
        LightGBMRegressor(numTasks=5).fit(frame)
    workers = LightGBMRegressor(numTasks=4, numIterations=2).fit(frame).getTrainingReport().workers
    assert [worker.threads for worker in workers] == [1] * 4


def test_native_memory_that_cannot_fit_names_the_overhead(cluster):
    stage = LightGBMRegressor(numTasks=2, numLeaves=100_000)
    with pytest.raises(IllegalArgumentException) as failure:
        stage.fit(generated(cluster.spark, 5000, 10))
    # A histogram for each leaf: 10 features of 255 bins of 16 bytes.
    needed = re.search(r"needs about (\d+) MiB .* on executor", str(failure.value))
    assert int(needed[1]) == pytest.approx(100_000 * 10 * 255 * 16 / 2**20, rel=0.01)
    cure = re.search(r"spark.executor.memoryOverhead to at least (\d+)m", str(failure.value))
    assert int(cure[1]) > int(needed[1])


def test_doctor_examines_every_executor(cluster, capsys):
    cluster.await_executors(2)
    text = lightgbm_spark.doctor(cluster.spark)
    assert capsys.readouterr().out == text + "\n"
    assert all(f"executor {executor} (" in text for executor in cluster.executors())
    assert text.count("cpu   ok: CPU") == 2


def test_strings_batches_and_a_warm_start_reach_every_executor(cluster):
    frame = cluster.spark.range(0, 9000, 1, 6).selectExpr(
        "string(id % 11) AS s", "id % 11 AS label"
    )
    stage = LightGBMRegressor(featuresCols=["s"], numTasks=2, numIterations=10, learningRate=0.3)
    first = stage.fit(frame.where("label < 9"))
    model = stage.setParams(modelString=first.getNativeModel(), numBatches=2).fit(frame)
    assert len({worker.executor for worker in model.getTrainingReport().workers}) == 2
    assert model.transform(frame).where("abs(prediction - label) > 0.1").count() == 0
