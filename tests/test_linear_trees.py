"""Models that plain LightGBM grew with `linear_tree`."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hard.ways import assert_refused
from lightgbm_spark import LightGBMClassificationModel, LightGBMRegressionModel, LightGBMRegressor
from support import column, outputs, plain_model, sparse, table


@pytest.fixture(scope="module")
def text():
    return plain_model(table("regression"), 3, linear_tree=True).model_to_string()


@pytest.mark.parametrize(
    ("task", "kind", "params"),
    [
        ("regression", LightGBMRegressionModel, {}),
        ("binary", LightGBMClassificationModel, {"boosting": "dart"}),
        ("multiclass", LightGBMClassificationModel, {"num_class": 4}),
    ],
)
def test_they_load_save_and_score_as_in_lightgbm(spark, tmp_path, task, kind, params):
    booster = plain_model(table(task), 6, objective=task, linear_tree=True, **params)
    loaded = kind.loadNativeModelFromString(booster.model_to_string())
    loaded.save(str(tmp_path / "model"))
    model = kind.load(str(tmp_path / "model"))
    assert model.getNativeModel() == loaded.getNativeModel()
    rows = table(task, 300, seed=1)
    frame = rows.frame(spark, sparse)
    assert_allclose(outputs(model, frame), booster.predict(rows.x), rtol=1e-12)
    leaves = column(model.copy().setLeafPredictionCol("leaves").transform(frame), "leaves")
    assert_array_equal(leaves, booster.predict(rows.x, pred_leaf=True))
    model.setParams(startIteration=2, numIterations=3)
    assert_allclose(outputs(model, frame), booster.predict(rows.x, 2, 3), rtol=1e-12)
    assert_allclose(model.toBooster().predict(rows.x), booster.predict(rows.x, 2, 3), rtol=1e-12)


def test_shap_values_and_warm_starts_are_refused(text, unreadable):
    model = LightGBMRegressionModel.loadNativeModelFromString(text)
    assert_refused(lambda: model.getFeatureShaps(np.zeros(7)), "linear trees")
    assert_refused(lambda: model.setFeaturesShapCol("shap").transform(unreadable), "linear trees")
    assert_refused(lambda: LightGBMRegressor(modelString=text).fit(unreadable), "linear trees")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("leaf_features", "7", "outside the model"),
        ("num_features", "-1", "terms"),
        ("leaf_coeff", "", "leaf_coeff"),
        ("leaf_const", "nan", "not finite"),
    ],
)
def test_a_damaged_leaf_is_refused(spark, text, key, value, cause):
    damaged = re.sub(rf"(?m)^{key}= *[^ \n]+", f"{key}={value}", text)
    assert_refused(lambda: LightGBMRegressionModel.loadNativeModelFromString(damaged), cause)
