"""What transform does beside giving LightGBM's values."""

import lightgbm
import numpy as np
import pyspark
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.errors import IllegalArgumentException
from pyspark.ml.linalg import SparseVector

from lightgbm_spark import LightGBMClassifier, LightGBMRegressor
from support import CATEGORICAL, Table, column, metric_of, outputs, table


@pytest.fixture(scope="module")
def classified(spark):
    frame = table("multiclass", 600).frame(spark)
    return LightGBMClassifier(objective="multiclass", numIterations=5).fit(frame), frame


@pytest.mark.parametrize("left_out", [[], ["rawPredictionCol"], ["probabilityCol"]], ids=str)
def test_the_trees_are_walked_once_a_row_whichever_outputs_are_wanted(classified, left_out):
    model, frame = classified
    scored = model.transform(frame, {model.getParam(name): "" for name in left_out})
    scored.collect()
    assert metric_of(scored, "numOutputRows") == 600
    assert len(scored.columns) == len(frame.columns) + 3 - len(left_out)
    assert_array_equal(column(scored, "prediction"), outputs(model, frame).argmax(axis=1))


@pytest.mark.parametrize("thresholds", [[0.7, 0.1, 0.1, 0.1], [1.0, 1.0, 0.0, 1.0]])
def test_thresholds_choose_as_mllibs_own_predict_does(classified, thresholds):
    model, frame = classified
    limited = model.copy().setThresholds(thresholds)
    rows = limited.transform(frame).head(40)
    assert [row.prediction for row in rows] == [limited.predict(row.features) for row in rows]
    assert [row.prediction for row in rows] != [row.probability.argmax() for row in rows]


def test_too_few_thresholds_are_refused(classified):
    model, frame = classified
    with pytest.raises(IllegalArgumentException, match="2 values, but the model has 4 classes"):
        model.copy().setThresholds([0.5, 0.5]).transform(frame)


def test_tasks_do_not_carry_the_model(spark):
    frame = table("regression", 2000).frame(spark)
    model = LightGBMRegressor(numLeaves=100, minDataInLeaf=2).fit(frame)
    rows = model.transform(frame)._jdf.queryExecution().toRdd()
    size = len(spark._jvm.org.apache.spark.util.Utils.serialize(rows))
    assert size < len(model.getNativeModel()) / 10


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_thresholds_and_extreme_values_go_lightgbms_way(spark, zero_as_missing):
    data = table("regression", 1500)
    model = LightGBMRegressor(
        numIterations=8, categoricalSlotIndexes=CATEGORICAL, zeroAsMissing=zero_as_missing
    ).fit(data.frame(spark))
    booster = lightgbm.Booster(model_str=model.getNativeModel())
    edges = booster.trees_to_dataframe().query("decision_type == '<='").threshold.astype(float)
    extremes = [np.inf, -np.inf, np.nan, 0.0, -0.0, 1e-36, -1e-36, 1e308, -1e308, 3.0]
    values = [*edges, *np.nextafter(edges, np.inf), *extremes * 40]
    x = np.random.default_rng(0).choice(values, data.x.shape)
    x[:, CATEGORICAL] = data.x[:, CATEGORICAL]
    assert_array_equal(outputs(model, Table(x, data.y).frame(spark)), booster.predict(x))


def test_wide_sparse_rows_are_scored_as_they_are(spark):
    data = table("regression", 800)
    places = 100_000 * np.arange(data.x.shape[1])

    def wide(row):
        return SparseVector(1 << 20, places[row != 0], row[row != 0])

    stage = LightGBMRegressor(numIterations=4)
    narrow, spread = data.frame(spark), data.frame(spark, wide)
    assert_allclose(outputs(stage.fit(spread), spread), outputs(stage.fit(narrow), narrow))


@pytest.mark.parametrize("name", ["a.b", "outer.features"])
def test_a_vector_column_may_have_a_dot_or_lie_in_a_struct(classified, name):
    model, frame = classified
    moved = frame.selectExpr("features AS `a.b`", "struct(features) AS outer")
    # Spark 4 reads the Param as SQL, and Spark 3 as a name.
    if pyspark.__version__ >= "4":
        name = name.replace("a.b", "`a.b`")
    elif name not in moved.columns:
        moved = moved.withColumn(name, moved["outer.features"])
    assert_array_equal(outputs(model.copy().setFeaturesCol(name), moved), outputs(model, frame))
