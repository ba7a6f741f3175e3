"""Rows with a feature of each kind, for the tests of how a model finds and reads its inputs."""

from lightgbm_spark import LightGBMRegressor

FEATURES = ["city", "kind", "size", "shop", "age", "price", "open"]
CATEGORICAL = ["size", "shop"]
# With so few categories LightGBM would otherwise try only some of their sets.
SMALL = {"numIterations": 12, "numLeaves": 12, "maxCatToOnehot": 8, "learningRate": 0.3}


def rows(spark, count=900):
    return spark.range(0, count, 1, 2).selectExpr(
        "array('Oslo', 'Rome', 'Kyiv', 'Lima')[int(id % 4)] AS city",
        "string(10 + id % 3 * 10) AS kind",
        "int(10 + id DIV 3 % 3 * 10) AS size",
        "5000000 + id % 5 AS shop",
        "int(id % 7) AS age",
        "id % 11 / 4 AS price",
        "id % 13 > 5 AS open",
        "double(id % 4 * 3 + id % 3 * 5 - id DIV 3 % 3 * 4 + id % 5 % 2 * 6 + id % 7 "
        "- id % 11 + 4 * int(id % 13 > 5)) AS label",
    )


def stage(features=FEATURES, **params):
    categorical = [name for name in features if name.lower().split(".")[-1] in CATEGORICAL]
    params = {**SMALL, "categoricalSlotNames": categorical, **params}
    return LightGBMRegressor(featuresCols=features, **params)
