"""Columns straight from Parquet are read by column, and any other plan by row. Both must agree."""

import random

import pytest
from pyspark.ml.feature import VectorAssembler

from lightgbm_spark import InvalidInputError, LightGBMRegressor
from support import trees

NUMBERS = [
    "tinyint(h % 100)",
    "IF(h % 9 = 0, NULL, smallint(h % 3000))",
    "h",
    "bigint(h) * 4294967311",
    "float(h / 7)",
    "IF(h % 5 = 0, double('nan'), h / 7)",
    "IF(h % 41 = 0, double('inf'), -0.0 * (h % 2))",
    "cast(h / 1000 AS decimal(12, 3))",
    "IF(h % 30 = 0, h, 0)",
    "IF(h % 7 = 0, NULL, h > 0)",
]
STRINGS = ["IF(h % 11 = 0, NULL, concat('w', h % 6))", "repeat(' ', pmod(h, 3))"]
# What may be wrong with one row, by the column.
FAULTS = {
    "label": ["NULL", "double('nan')", "double('-inf')", "1e300"],
    "weight": ["NULL", "-1", "double('nan')"],
    "start": ["NULL", "double('inf')"],
    "held": ["NULL"],
}


def outcome(stage, frame):
    try:
        model = stage.fit(frame)
    except InvalidInputError as refusal:
        return str(refusal)
    history = [series.values for series in model.getTrainingReport().history]
    return trees(model), model.toBooster().pandas_categorical, history


@pytest.mark.parametrize("seed", range(14))
def test_both_paths_give_the_same_trees_or_the_same_refusal(spark, tmp_path, seed):
    rng = random.Random(seed)
    is_assembled = seed % 3 == 0
    forms = rng.choices(NUMBERS if is_assembled else NUMBERS + STRINGS, k=5)
    columns = {f"x{at}": form.replace("h ", f"hash(id, {at}) ") for at, form in enumerate(forms)}
    names = list(columns)
    columns |= {
        "label": "h / 1e9",
        "weight": "1 + id % 3",
        "start": "id / 900",
        "held": "id % 4 = 0",
    }
    if faulty := seed % 2 and rng.choice(sorted(FAULTS)):
        fault = rng.choice(FAULTS[faulty])
        columns[faulty] = f"IF(id = {rng.randrange(900)}, {fault}, {columns[faulty]})"
    rows = spark.range(0, 900, 1, 1).selectExpr("id", "hash(id, 0) AS h")
    rows.selectExpr(*(f"{form} AS {name}" for name, form in columns.items())).write.parquet(
        str(tmp_path / "rows")
    )

    stage = LightGBMRegressor(numIterations=3, numThreads=1, passThroughArgs="force_col_wise=true")
    stage.setParams(weightCol="weight", initScoreCol="start", validationIndicatorCol="held")
    stored = spark.read.parquet(str(tmp_path / "rows"))
    frames = [stored, stored.localCheckpoint()]
    if is_assembled:
        assembler = VectorAssembler(inputCols=names, outputCol="features", handleInvalid="keep")
        frames = [assembler.transform(frame) for frame in frames]
    else:
        stage.setFeaturesCols(names)
    by_column, by_row = (outcome(stage, frame) for frame in frames)
    assert by_column == by_row
    assert f'Column "{faulty}" holds' in by_row if faulty else "split_feature" in by_row[0]
