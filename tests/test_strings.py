"""String columns become categories, and arrays are features."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import flights
from lightgbm_spark import (
    DeviceUnavailableError,
    InvalidInputError,
    LightGBMRegressionModel,
    LightGBMRegressor,
)
from support import column, outputs, table, trees

ODD = ["", " ", "null", "NaN", "a\nb", 'say "x"', "größe", "😀", "\u2028", "\\", "Tree=0", "0"]
ODD += ["\npandas_categorical:[]", "end of trees", "a", "A"]
NAMES = ["city.name", "x", "the kind"]


def rows_of(count, seed, cities=ODD):
    rng = np.random.default_rng(seed)
    city, kind = rng.integers(0, len(cities), count), rng.integers(0, 3, count)
    rows = pd.DataFrame(
        {
            NAMES[0]: pd.Series([cities[at] for at in city], dtype=object),
            "x": rng.normal(size=count),
            NAMES[2]: pd.Series([[None, "p", "q"][at] for at in kind], dtype=object),
        }
    )
    return rows.assign(label=np.sin(city * 3) + rows["x"] * kind)


def frame_of(spark, rows):
    schema = "`city.name` string, x double, `the kind` string, label double"
    return spark.createDataFrame(
        list(rows.itertuples(index=False, name=None)), schema
    ).localCheckpoint()


def categorical(rows):
    return rows[NAMES].astype({NAMES[0]: "category", NAMES[2]: "category"})


@pytest.fixture(scope="module")
def fitted(spark):
    rows = rows_of(4000, 0)
    frame = frame_of(spark, rows)
    return rows, frame, LightGBMRegressor(featuresCols=NAMES, numIterations=10).fit(frame)


@pytest.mark.every_spark
def test_strings_give_the_model_of_pandas_categories(spark, fitted, tmp_path):
    rows, _, model = fitted
    known = categorical(rows)
    for name in (NAMES[0], NAMES[2]):
        counts = rows[name].value_counts()
        order = sorted(counts.index, key=lambda value: (-counts[value], value))
        known[name] = known[name].cat.reorder_categories(order)
    plain = lightgbm.train({"verbosity": -1}, lightgbm.Dataset(known, rows["label"]), 10)
    unseen = rows_of(300, 1, ["new", None, *ODD])
    expected = plain.predict(categorical(unseen))

    model.save(str(tmp_path / "model"))
    loaded = LightGBMRegressionModel.load(str(tmp_path / "model"))
    assert_allclose(outputs(loaded, frame_of(spark, unseen)), expected, rtol=0, atol=1e-6)
    assert_allclose(loaded.toBooster().predict(categorical(unseen)), expected, rtol=0, atol=1e-6)
    theirs = LightGBMRegressionModel.loadNativeModelFromString(plain.model_to_string())
    assert_allclose(outputs(theirs.setFeaturesCols(NAMES), frame_of(spark, unseen)), expected)


def test_the_codes_do_not_depend_on_the_partitions(fitted):
    _, frame, model = fitted
    stage = LightGBMRegressor(featuresCols=NAMES, numIterations=10, numTasks=2)
    other = stage.fit(frame.repartition(7))
    assert other.toBooster().pandas_categorical == model.toBooster().pandas_categorical


def test_a_warm_start_keeps_the_old_codes_and_learns_new_strings(spark, fitted):
    rows = rows_of(3000, 2, ["new", *ODD[::-1]])
    frame, old = frame_of(spark, rows), fitted[2]
    stage = LightGBMRegressor(featuresCols=NAMES, modelString=old.getNativeModel())
    model = stage.setNumIterations(30).fit(frame)
    assert model.toBooster().pandas_categorical[0] == [
        *old.toBooster().pandas_categorical[0],
        "new",
    ]
    assert np.mean((outputs(model, frame) - rows["label"]) ** 2) < 0.05
    assert_allclose(outputs(model.setNumIterations(10), frame), outputs(old, frame))


def test_a_column_of_another_type_than_in_training_is_refused(fitted):
    _, frame, model = fitted
    with pytest.raises(InvalidInputError, match=r'"x" holds strings, but .* trained on numbers'):
        model.transform(frame.withColumn("x", frame["x"].cast("string")))
    with pytest.raises(InvalidInputError, match=r'"the kind" holds numbers, but .* on strings'):
        model.transform(frame.withColumn("the kind", frame["x"]))


@pytest.mark.parametrize("kind", ["double", "float", "decimal(9,0)", "int"])
def test_an_array_is_read_as_a_vector(spark, kind):
    data = table("regression", 500)
    data.x = (data.x * 10).round()
    rows = [
        ([None if np.isnan(v) else v for v in x], y)
        for x, y in zip(data.x.tolist(), data.y.tolist(), strict=True)
    ]
    frame = spark.createDataFrame(rows, "x array<double>, label double")
    frame = frame.selectExpr(f"CAST(x AS array<{kind}>) AS features", "label").localCheckpoint()
    stage = LightGBMRegressor(numIterations=3)
    model = stage.fit(frame)
    assert trees(model) == trees(stage.fit(data.frame(spark)))
    assert model.transform(frame).schema["features"] == frame.schema["features"]
    assert_allclose(column(model.transform(frame), "prediction"), model.toBooster().predict(data.x))


def test_the_flights_with_thousands_of_tail_numbers(flight_rows, assert_booster_agrees):
    assert flight_rows.select("tailnum").distinct().count() > 4000
    assert_booster_agrees(flights.fit_and_score(flight_rows, "cpu").model)
    with pytest.raises(DeviceUnavailableError, match=r"at most 256 bins .* \(tailnum\) has"):
        flights.fit_and_score(flight_rows, "gpu")
