"""Seeded changes to a frame give the original predictions, or a refusal that names a column."""

import random

import pytest
from numpy.testing import assert_allclose
from pyspark.ml.feature import StringIndexerModel, VectorAssembler
from pyspark.sql.functions import col, struct

from inputs import shops
from lightgbm_spark import InvalidInputError, LightGBMRegressor
from support import outputs

WHOLE = ["int", "bigint", "double", "float", "decimal(12,0)", "decimal(12,2)", "string"]
TYPES = {
    "kind": WHOLE,
    "size": WHOLE,
    "shop": WHOLE,
    "age": [*WHOLE, "tinyint"],
    "price": ["float", "decimal(6,2)", "string"],
    "open": ["int", "double", "string"],
}
CITIES = ["Oslo", "Rome", "Kyiv", "Lima"]


def indexed(frame, cities):
    codes = StringIndexerModel.from_labels(cities, "city", "codes").transform(frame)
    return codes.drop("city").withColumnRenamed("codes", "city")


def changed(frame, rng):
    """The frame, the names of its features, and the features whose type is another."""
    retyped = rng.sample(sorted(TYPES), rng.randrange(3))
    frame = frame.withColumns({name: col(name).cast(rng.choice(TYPES[name])) for name in retyped})
    if rng.random() < 0.3:
        frame, retyped = indexed(frame, rng.sample(CITIES, 4)), [*retyped, "city"]
    names = [rng.choice([name, name, name.upper(), name.title()]) for name in shops.FEATURES]
    frame = frame.select(*(col(name.lower()).alias(name) for name in names), "label")
    if inner := rng.sample(names, rng.choice([0, 2])):
        frame = frame.withColumn("row", struct(*inner)).drop(*inner)
        names = [f"row.{name}" if name in inner else name for name in names]
    frame = frame.select(rng.sample(frame.columns, len(frame.columns)))
    return frame, rng.sample(names, len(names)), retyped


def outcomes(seeds, attempt):
    """How many were refused. `attempt` yields the changed columns before it uses them."""
    refused = 0
    for seed in seeds:
        steps = attempt(random.Random(seed))
        retyped = next(steps)
        try:
            predictions, expected = next(steps)
        except InvalidInputError as refusal:
            if not any(f'{name}"' in str(refusal).lower() for name in retyped):
                pytest.fail(f"Seed {seed} changed {retyped}: {refusal}")
            refused += 1
        else:
            assert_allclose(predictions, expected, atol=1e-9, err_msg=f"Seed {seed}")
    return refused


@pytest.fixture(scope="module")
def frame(spark):
    return shops.rows(spark, 400)


@pytest.fixture(scope="module")
def model(frame):
    return shops.stage().fit(frame)


def test_scoring_columns(frame, model):
    expected = outputs(model, frame)

    def attempt(rng):
        rows, names, retyped = changed(frame, rng)
        yield retyped
        yield outputs(model.copy().setFeaturesCols(names), rows), expected

    assert outcomes(range(60), attempt) < 15


def test_going_on_with_columns(frame, model):
    """The old trees must read the changed frame as they read the original."""
    expected = outputs(model, frame)

    def attempt(rng):
        rows, names, retyped = changed(frame, rng)
        yield retyped
        longer = shops.stage(names, modelString=model.getNativeModel(), numIterations=1).fit(rows)
        yield outputs(longer.setNumIterations(12), rows), expected

    assert outcomes(range(100, 130), attempt) < 18


def test_scoring_and_going_on_with_vectors(frame):
    def assembled(rows, names):
        return VectorAssembler(inputCols=names, outputCol="features").transform(rows)

    names = ["city", "age", "price", "open"]
    original = assembled(indexed(frame, CITIES), names)
    model = LightGBMRegressor(**shops.SMALL).fit(original)
    expected = outputs(model, original)

    def attempt(rng):
        spelt = [rng.choice([name, name.upper()]) for name in rng.sample(names, 4)]
        rows = indexed(frame, rng.sample([*CITIES, "Nice"], 5))
        rows = assembled(rows.select(*(col(name).alias(name) for name in spelt), "label"), spelt)
        yield []
        own = model
        if rng.random() < 0.4:
            stage = LightGBMRegressor(**shops.SMALL, modelString=model.getNativeModel())
            own = stage.setNumIterations(1).fit(rows).setNumIterations(12)
        yield outputs(own, rows), expected

    assert outcomes(range(20), attempt) == 0
