"""Every way to apply a model gives plain LightGBM's values: by row, in batches and on a GPU."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import Vectors
from pyspark.sql.functions import array, col, when

from hard.ways import assert_refused
from lightgbm_spark import LightGBMClassificationModel, LightGBMRegressionModel, __version__
from random_forests import random_model, random_rows
from support import WHEEL_LIBRARY, metric_of, plain_model, sparse, table

OUTPUTS = ["rawPrediction", "probability", "leaves", "shap"]


@pytest.fixture(autouse=True)
def on_the_path(library_path, cuda_library, use_library):
    use_library(WHEEL_LIBRARY)
    library_path(cuda_library)


def parquet(spark, folder, x):
    names = [f"f{at}" for at in range(x.shape[1])]
    pd.DataFrame(x, columns=names).assign(id=range(len(x))).to_parquet(folder / "rows.parquet")
    return spark.read.parquet(str(folder / "rows.parquet")), names


def collected(scored, names):
    """Returns each output's values in the order of the ids, and how many rows a GPU scored."""
    selected = scored.select("id", *(vector_to_array(name) for name in names))
    rows = sorted(selected.collect())
    values = {name: np.array([row[at + 1] for row in rows]) for at, name in enumerate(names)}
    return values, metric_of(selected, "gpuRows")


def assert_every_path_agrees(spark, folder, text, x, start=0, count=-1):
    booster, iterations = lightgbm.Booster(model_str=text), (start, count)
    raw = booster.predict(x, *iterations, raw_score=True).reshape(len(x), -1)
    probability = booster.predict(x, *iterations).reshape(len(x), -1)
    leaves = booster.predict(x, *iterations, pred_leaf=True).reshape(len(x), -1)
    shap = booster.predict(x, *iterations, pred_contrib=True)

    model = LightGBMClassificationModel.loadNativeModelFromString(text)
    model.setParams(startIteration=start, numIterations=count)
    model.setParams(leafPredictionCol="leaves", featuresShapCol="shap")
    frame, names = parquet(spark, folder, x)
    of_columns = model.copy().setFeaturesCols(names)
    of_arrays = model.transform(frame.select("id", array(names).alias("features")))
    rows = [(at, (sparse if at % 2 else Vectors.dense)(row)) for at, row in enumerate(x)]
    vectors = spark.createDataFrame(spark.sparkContext.parallelize(rows, 2), ["id", "features"])
    # A call in a branch is evaluated row by row.
    in_branches = [when(col("id") >= 0, col(name)).alias(name) for name in OUTPUTS]
    paths = {
        "rows": (of_arrays.select("id", *in_branches), None),
        "batches of columns": (of_columns.transform(frame), 0),
        "batches of vectors": (model.transform(vectors), 0),
        "GPU": (of_columns.setInferenceDevice("cuda").transform(frame), len(x)),
    }
    for path, (scored, expected_on_gpu) in paths.items():
        ours, on_gpu = collected(scored, OUTPUTS)
        assert on_gpu == expected_on_gpu, path
        assert_array_equal(ours["rawPrediction"][:, -raw.shape[1] :], raw, path)
        assert_array_equal(ours["leaves"][:, : leaves.shape[1]], leaves, path)
        assert_allclose(ours["probability"][:, -raw.shape[1] :], probability, 1e-13, err_msg=path)
        assert_allclose(ours["shap"], shap, 0, 1e-9, err_msg=path)


@pytest.mark.parametrize("seed", range(8))
def test_random_trees_and_values(spark, tmp_path, seed):
    rng = np.random.default_rng(seed)
    width, classes, iterations = [5, 9, 60][seed % 3], [1, 3][seed % 2], [9, 70][seed in (0, 2)]
    text = random_model(rng, width, classes, iterations, is_averaged=seed % 4 == 3)
    start, count = (rng.integers(1, 5), rng.integers(1, 7)) if seed > 4 else (0, -1)
    x = random_rows(rng, 600, width)
    assert_every_path_agrees(spark, tmp_path, text, x, int(start), int(count))


@pytest.mark.parametrize(("width", "has_double"), [(9, False), (9, True), (60, False)])
def test_values_that_reach_the_gpu_as_floats_unless_one_is_not(spark, tmp_path, width, has_double):
    rng = np.random.default_rng(width)
    text = random_model(rng, width, classes=1, iterations=20, is_averaged=False)
    with np.errstate(over="ignore"):
        x = random_rows(rng, 600, width).astype(np.float32).astype(float)
    if has_double:  # As a float, it would equal a threshold.
        x[:, -1] = np.nextafter(0.25, 1)
    assert_every_path_agrees(spark, tmp_path, text, x)


@pytest.mark.parametrize(
    "params",
    [
        {"boosting": "dart", "zero_as_missing": True},
        {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1},
    ],
    ids=str,
)
def test_trained_models_over_several_batches(spark, tmp_path, params):
    text = plain_model(table("binary"), 6, objective="binary", **params).model_to_string()
    assert_every_path_agrees(spark, tmp_path, text, table("binary", 5000, seed=1).x)


def test_trees_of_thousands_of_leaves(spark, tmp_path):
    rng = np.random.default_rng(1)
    text = random_model(rng, 9, 1, 6, is_averaged=False, sizes=[256, 257, 4096, 4097])
    assert all(f"num_leaves={size}" in text for size in (256, 257, 4096, 4097))
    assert_every_path_agrees(spark, tmp_path, text, random_rows(rng, 70, 9))


def test_a_batch_that_exceeds_the_gpus_working_memory_goes_in_steps(spark, tmp_path):
    rng = np.random.default_rng(0)
    text, x = random_model(rng, 60, 1, 33, is_averaged=False), random_rows(rng, 4096, 60)
    frame, names = parquet(spark, tmp_path, x)
    model = LightGBMClassificationModel.loadNativeModelFromString(text).setFeaturesCols(names)
    model.setParams(featuresShapCol="shap", inferenceDevice="cuda")
    expected = lightgbm.Booster(model_str=text).predict(x, pred_contrib=True)
    assert_allclose(collected(model.transform(frame), ["shap"])[0]["shap"], expected, 0, 1e-9)


@pytest.mark.parametrize("params", [{"linear_tree": True}, {"min_gain_to_split": 1e9}], ids=str)
def test_linear_trees_and_a_model_without_a_split(spark, tmp_path, params):
    data = table("regression")
    booster = plain_model(data, 4, **params)
    frame, names = parquet(spark, tmp_path, data.x)
    model = LightGBMRegressionModel.loadNativeModelFromString(booster.model_to_string())
    for device in ("cpu", "cuda"):
        scored = model.setParams(featuresCols=names, inferenceDevice=device).transform(frame)
        assert_array_equal(scored.toPandas().prediction, booster.predict(data.x))


@pytest.fixture(scope="module")
def long_model():
    text = plain_model(table("regression"), 2000, num_leaves=2).model_to_string()
    model = LightGBMRegressionModel.loadNativeModelFromString(text)
    return model.setFeaturesCols([f"Column_{at}" for at in range(7)])


def generated(spark, rows, partitions):
    columns = [f"hash(id, {at}) % 4 AS Column_{at}" for at in range(7)]
    return spark.range(0, rows, 1, partitions).selectExpr("id", *columns)


def total_and_gpu_rows(scored):
    total = scored.selectExpr("sum(hash(id, prediction))")
    return total.collect()[0][0], metric_of(total, "gpuRows")


def test_auto_takes_the_gpu_for_much_work_only(spark, long_model):
    def score(rows, device="auto"):
        model = long_model.copy().setInferenceDevice(device)
        return total_and_gpu_rows(model.transform(generated(spark, rows, 1)))

    assert score(5000)[1] == 0
    expected, on_gpu = score(60_000, "cpu")
    assert on_gpu == 0
    total, on_gpu = score(60_000)
    assert total == expected
    assert 0 < on_gpu < 60_000


def test_auto_stays_on_the_cpu_if_the_library_is_of_another_version(
    spark, long_model, cuda_library, library_path, tmp_path
):
    mark = f"lightgbm-spark library {__version__};"
    stale = mark.replace(__version__, "0" * len(__version__))
    changed = cuda_library.read_bytes().replace(mark.encode(), stale.encode())
    (tmp_path / "lib_lightgbm.so").write_bytes(changed)
    library_path(tmp_path / "lib_lightgbm.so")
    frame = generated(spark, 60_000, 1)
    expected = total_and_gpu_rows(long_model.copy().setInferenceDevice("cpu").transform(frame))
    assert total_and_gpu_rows(long_model.transform(frame)) == expected


def test_more_tasks_than_streams_share_the_gpu(spark, long_model):
    frame = generated(spark, 20_000, 20)
    expected, _ = total_and_gpu_rows(long_model.copy().setInferenceDevice("cpu").transform(frame))
    on_gpu = long_model.copy().setInferenceDevice("cuda").transform(frame)
    assert total_and_gpu_rows(on_gpu) == (expected, 20_000)


def test_rows_on_the_driver_and_calls_in_a_branch_go_to_the_gpu_too(spark, long_model):
    frame = spark.sql("SELECT * FROM VALUES (1, 0, 1, 2, 3, 0, 1, 2), (2, 1, 1, 0, 0, 2, 3, 9)")
    frame = frame.toDF("id", *long_model.getFeaturesCols())
    branch = when(col("id") > 1, col("prediction")).alias("prediction")
    expected, _ = total_and_gpu_rows(long_model.transform(frame).select("id", branch))
    on_gpu = long_model.copy().setInferenceDevice("cuda").transform(frame)
    assert total_and_gpu_rows(on_gpu.select("id", branch)) == (expected, 2)


def test_interactions_are_not_silently_left_to_the_cpu(spark, long_model):
    model = long_model.copy().setParams(inferenceDevice="cuda", shapInteractionsCol="pairs")
    assert_refused(lambda: model.transform(generated(spark, 1, 1)), "shapInteractionsCol", "auto")
