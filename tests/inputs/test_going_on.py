"""A warm start reads its input as the old model did, and adds to scores of the same scale."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyspark.ml.feature import StringIndexerModel
from pyspark.sql.functions import col, expr

from hard.ways import assert_predicts_as, assert_refused, plain, small, stage_of
from inputs import shops
from lightgbm_spark import LightGBMClassifier, LightGBMRegressionModel, LightGBMRegressor
from support import CHECKOUT, outputs


def test_columns_in_another_order_give_the_same_model(spark):
    frame = shops.rows(spark)
    old = shops.stage(numIterations=3).fit(frame)
    same, other = (
        shops.stage(names, modelString=old.getNativeModel(), numIterations=3).fit(frame)
        for names in (shops.FEATURES, shops.FEATURES[::-1])
    )
    assert_allclose(outputs(other, frame), outputs(same, frame), atol=1e-9)
    assert_allclose(
        outputs(other, frame), outputs(shops.stage(numIterations=6).fit(frame), frame), atol=1e-5
    )
    assert_allclose(outputs(other.setNumIterations(3), frame), outputs(old, frame))


def test_a_model_of_format_2_goes_on_with_its_columns_in_another_order(spark):
    old = LightGBMRegressionModel.load(str(CHECKOUT / "tests/saved/format-2/columns"))
    frame = shops.rows(spark).withColumnRenamed("age", "x")
    model = shops.stage(["x", "size", "kind"], modelString=old.getNativeModel()).fit(frame)
    model.setNumIterations(old.getBoosterNumTotalIterations())
    assert_allclose(outputs(model, frame), outputs(old, frame))


@pytest.fixture(scope="module")
def counts(spark):
    data = small("regression")
    data.y = np.exp(data.y / 2).round()
    return data, data.frame(spark)


@pytest.mark.parametrize(
    "params", [{"objective": "poisson"}, {"objective": "tweedie", "tweedie_variance_power": 1.2}]
)
def test_an_unset_objective_is_the_models(counts, params):
    data, frame = counts
    old = plain("regression", data, **params)
    model = stage_of("regression", modelString=old.model_to_string()).fit(frame)
    assert_predicts_as(model, plain("regression", data, old=old, **params), data.x)
    assert f"objective={params['objective']}" in model.getNativeModel()


def test_another_link_is_refused_and_another_loss_is_not(counts):
    data, frame = counts
    old = plain("regression", data, objective="poisson")
    start = {"modelString": old.model_to_string()}
    assert_refused(
        lambda: stage_of("regression", objective="huber", **start).fit(frame), "poisson", "huber"
    )
    assert_refused(lambda: LightGBMClassifier(**start).fit(frame), "poisson", "binary")
    model = stage_of("regression", objective="tweedie", **start).fit(frame)
    assert_predicts_as(model, plain("regression", data, old=old, objective="tweedie"), data.x)


def test_other_classes_are_refused(spark):
    def fit(cities, **params):
        frame = shops.rows(spark).drop("label").where(col("city").isin(cities))
        frame = StringIndexerModel.from_labels(cities, "city", "label").transform(frame)
        stage = LightGBMClassifier(featuresCols=["age"], objective="multiclass", numIterations=1)
        return stage.setParams(**params).fit(frame)

    cities = ["Oslo", "Rome", "Kyiv", "Lima"]
    text = fit(cities).getNativeModel()
    assert fit(cities, modelString=text).getBoosterNumTotalIterations() == 2
    assert_refused(lambda: fit(cities[::-1], modelString=text), "Lima, Kyiv", "Oslo, Rome")
    fewer = fit(cities[:3]).getNativeModel()
    assert_refused(lambda: fit(cities, modelString=fewer), "label", 3)


def test_a_path_as_the_model_string_names_the_call_to_use(unreadable):
    stage = LightGBMRegressor(modelString="/models/last.txt")
    assert_refused(lambda: stage.fit(unreadable), "loadNativeModelFromFile", "getNativeModel")


def test_large_ids_that_first_appear_in_a_warm_start_are_coded(spark):
    frame = shops.rows(spark)
    stage = shops.stage(["size", "age"], numIterations=2)
    stage.setModelString(stage.fit(frame).getNativeModel())
    small_ids, large_ids = (
        frame.withColumn("size", expr(f"IF(age < 3, size, size + {step})"))
        for step in (100, 10**12)
    )
    model = stage.fit(large_ids)
    assert len(model.getNativeModel()) < 20_000
    assert_allclose(outputs(model, large_ids), outputs(stage.fit(small_ids), small_ids), atol=1e-6)


def test_slot_names_are_matched_and_outlive_a_fit_without_names(spark):
    frame = shops.rows(spark).selectExpr("*", "array(age, price) AS features")
    old = LightGBMRegressor(slotNames=["a", "b"], numIterations=3).fit(frame)
    start = {"modelString": old.getNativeModel(), "numIterations": 1}
    swapped = LightGBMRegressor(**start, featuresCols=["price", "age"], slotNames=["b", "a"])
    nameless = LightGBMRegressor(**start).fit(frame)
    nameless.clear(nameless.featuresCol)
    named = frame.selectExpr("*", "age AS a", "price AS b")
    for model in (swapped.fit(frame), nameless.setFeaturesCols(["b", "a"])):
        assert_allclose(outputs(model.setNumIterations(3), named), outputs(old, frame))
