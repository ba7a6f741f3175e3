"""Estimators and models are saved and loaded whole."""

import json
import shutil

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.errors import IllegalArgumentException
from pyspark.ml import PipelineModel

import lightgbm_spark
from inputs import shops
from lightgbm_spark import (
    LightGBMClassificationModel,
    LightGBMClassifier,
    LightGBMRanker,
    LightGBMRegressionModel,
    LightGBMRegressor,
)
from support import CATEGORICAL, CHECKOUT, column, outputs, table

FORMAT_2 = CHECKOUT / "tests" / "saved" / "format-2"


def values(stage):
    return {p.name: (value, stage.isSet(p)) for p, value in stage.extractParamMap().items()}


@pytest.mark.every_spark
@pytest.mark.parametrize(
    ("task", "estimator", "params"),
    [
        ("binary", LightGBMClassifier, {"thresholds": [0.3, 0.7], "metric": "auc,l2"}),
        (
            "regression",
            LightGBMRegressor,
            {"predictionCol": "prediction", "slotNames": list('é "c,de')},
        ),
        ("ranking", LightGBMRanker, {"groupCol": "query", "labelGain": [0, 1, 2.5, 7]}),
    ],
)
def test_a_round_trip_changes_nothing(spark, tmp_path, task, estimator, params):
    frame = table(task, 600).frame(spark)
    stage = estimator(
        numIterations=4,
        categoricalSlotIndexes=CATEGORICAL,
        validationIndicatorCol="held_out",
        **params,
    )
    model = stage.fit(frame)
    stage.save(str(tmp_path / "estimator"))
    model.save(str(tmp_path / "model"))
    loaded_stage = estimator.load(str(tmp_path / "estimator"))
    loaded = type(model).load(str(tmp_path / "model"))

    assert (loaded_stage.uid, values(loaded_stage)) == (stage.uid, values(stage))
    assert (loaded.uid, values(loaded)) == (model.uid, values(model))
    assert loaded.getTrainingReport() == model.getTrainingReport()
    assert loaded.getNativeModel() == model.getNativeModel()
    assert_array_equal(outputs(loaded, frame), outputs(model, frame))


@pytest.mark.parametrize(
    ("name", "start", "best"),
    [("ClassificationModel", 0, 2), ("RegressionModel", 0, -1), ("RankerModel", 1, -1)],
)
def test_models_of_format_2_still_open(spark, name, start, best):
    model = getattr(lightgbm_spark, f"LightGBM{name}").load(str(FORMAT_2 / name))
    data = table("binary", 50, seed=7)
    plain = lightgbm.Booster(model_file=FORMAT_2 / name / "model" / "lightgbm.txt")
    assert_allclose(outputs(model, data.frame(spark)), plain.predict(data.x, start), atol=1e-12)
    assert model.getBoosterBestIteration() == best


def test_strings_and_an_estimator_of_format_2_still_open(spark):
    model = LightGBMRegressionModel.load(str(FORMAT_2 / "strings"))
    rows = spark.createDataFrame([("a",), ("größe",), ("c",)], ["s"])
    assert_allclose(outputs(model, rows), [0, 1, 2], atol=1e-9)
    assert LightGBMClassifier.load(str(FORMAT_2 / "Classifier")).getFeaturesShapCol() == "shap"


@pytest.mark.every_spark
@pytest.mark.parametrize("writer", ["3.5.10", "4.0.0", "4.1.4", "4.3.0"])
def test_a_pipeline_that_any_spark_saved_opens(spark, writer):
    folder = FORMAT_2 / f"spark-{writer}"
    (text,) = folder.glob("stages/1_*/model/lightgbm.txt")
    x = np.random.default_rng(0).normal(size=(50, 2))
    scored = PipelineModel.load(str(folder)).transform(
        spark.createDataFrame(x.tolist(), ["a", "b"])
    )
    expected = lightgbm.Booster(model_file=text).predict(x)
    assert_allclose(column(scored, "probability")[:, 1], expected, atol=1e-12)


def test_a_model_of_format_3_still_opens(spark):
    folder = FORMAT_2.with_name("format-3") / "inputs"
    model, frame = LightGBMRegressionModel.load(str(folder)), shops.rows(spark, 200)
    rows = frame.select(shops.FEATURES).toPandas()
    rows = rows.astype(dict.fromkeys(["city", "kind", "shop"], "category"))
    expected = lightgbm.Booster(model_file=folder / "model" / "lightgbm.txt").predict(rows)
    assert_allclose(outputs(model.setFeaturesCols(shops.FEATURES[::-1]), frame), expected)
    assert list(model.getTrainingReport().inactiveSettings) == ["dropRate"]


@pytest.mark.parametrize("version", ["2.0.6", "2.0.12", "2.1.2", "2.3.1"])
def test_a_model_of_lightgbm_2_predicts_as_it_did_there_unless_it_is_cut_off(spark, version):
    folder = FORMAT_2.with_name("lightgbm-2")
    file = folder / f"{version}.txt"
    model = LightGBMRegressionModel.loadNativeModelFromFile(str(file))
    rows = [[-1, 0], [0, 1], [np.nan, 4], [2, np.nan], [0.3, 5], [0, 2]]
    expected = json.loads((folder / "predictions.json").read_text())[version]
    assert_allclose([model.predict(row) for row in rows], expected)
    assert_allclose(model.toBooster().predict(np.array(rows)), expected)
    with pytest.raises(IllegalArgumentException, match="cut off"):
        LightGBMRegressionModel.loadNativeModelFromString(file.read_text().split("Tree=1")[0])


def test_the_wrong_loader_names_the_right_one(spark):
    folder = FORMAT_2 / "RegressionModel"
    with pytest.raises(IllegalArgumentException, match=r"LightGBMRegressionModel\.loadNative"):
        LightGBMClassificationModel.loadNativeModelFromFile(str(folder / "model/lightgbm.txt"))
    with pytest.raises(IllegalArgumentException, match="loadNativeModelFromFile"):
        LightGBMRegressionModel.loadNativeModelFromString(str(folder / "model/lightgbm.txt"))
    with pytest.raises(IllegalArgumentException, match="Call load with it"):
        LightGBMRegressionModel.loadNativeModelFromFile(str(folder))


@pytest.fixture
def saved(tmp_path):
    return shutil.copytree(FORMAT_2 / "RegressionModel", tmp_path / "model")


def test_another_class_is_refused(spark, saved):
    with pytest.raises(
        IllegalArgumentException, match=r"holds a lightgbm_spark\.LightGBMRegressionModel"
    ):
        LightGBMClassificationModel.load(str(saved))


def test_a_newer_format_is_refused(spark, saved):
    metadata = saved / "metadata" / "part-00000"
    metadata.write_text(json.dumps({**json.loads(metadata.read_text()), "formatVersion": 99}))
    with pytest.raises(IllegalArgumentException, match="newer format"):
        LightGBMRegressionModel.load(str(saved))


def test_a_cut_off_model_is_refused(spark, saved):
    text = saved / "model" / "lightgbm.txt"
    text.write_text(text.read_text().split("Tree=1")[0])
    with pytest.raises(IllegalArgumentException, match="cut off"):
        LightGBMRegressionModel.load(str(saved))


def test_an_estimator_with_a_very_long_model_string_is_saved(spark, tmp_path):
    text = "x" * 21_000_000
    LightGBMRegressor(modelString=text).save(str(tmp_path / "estimator"))
    assert len(LightGBMRegressor.load(str(tmp_path / "estimator")).getModelString()) == len(text)
