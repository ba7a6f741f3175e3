"""Data on which LightGBM's own CUDA learner dies, through PySpark and through `lightgbm`."""

import lightgbm
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from pyspark.ml.functions import array_to_vector
from sklearn.metrics import log_loss

from learning import depth, mean_squared_error, structures, train, tree_text
from lightgbm_spark import LightGBMClassifier, LightGBMRegressor
from support import Table

ROUNDS = 40


@pytest.fixture(autouse=True)
def in_place_of_lightgbms_own(use_library, cuda_library):
    use_library(cuda_library)


@pytest.fixture
def fit_on_spark(spark, tmp_path):
    def fit(estimator, data):
        file = tmp_path / "rows.parquet"
        if not file.exists():
            starts = np.arange(0, data.x.size + 1, data.x.shape[1], dtype=np.int32)
            cells = pyarrow.ListArray.from_arrays(starts, data.x.ravel())
            rows = pyarrow.table({"cells": cells, "label": data.y})
            pyarrow.parquet.write_table(rows, file, row_group_size=4_000_000 // data.x.shape[1])
        frame = spark.read.parquet(str(file)).withColumn("features", array_to_vector("cells"))
        model = estimator.setDeviceType("cuda").fit(frame)
        return lightgbm.Booster(model_str=model.getNativeModel())

    return fit


def assert_as_good_as_the_cpu(fit_on_spark, data, rows, tested, categorical, **params):
    """`tested` are the columns whose signal a control must miss."""
    training, unseen = data.take(slice(rows)), data.take(slice(rows, None))
    # The same rows give the bins everywhere, so that only the learners differ.
    params["bin_construct_sample_cnt"] = rows
    arguments = " ".join(f"{key}={value}" for key, value in params.items())
    regressor = LightGBMRegressor(
        numIterations=ROUNDS, categoricalSlotIndexes=categorical, passThroughArgs=arguments
    )
    blinded = Table(training.x.copy(), training.y)
    blinded.x[:, tested] = 0
    on_cpu, control, direct, on_spark = (
        mean_squared_error(model, unseen)
        for model in (
            train(training, ROUNDS, "cpu", categorical=categorical, **params),
            train(blinded, ROUNDS, "cpu", categorical=categorical, **params),
            train(training, ROUNDS, categorical=categorical, **params),
            fit_on_spark(regressor, training),
        )
    )
    print(f"loss: cpu {on_cpu:.6f}, ours {direct:.6f}, Spark {on_spark:.6f}, control {control:.4f}")
    assert control > 1.1 * on_cpu
    assert [direct, on_spark] == pytest.approx([on_cpu] * 2, rel=0.005)


@pytest.mark.parametrize(
    ("values", "columns"),
    [*((values, columns) for values in range(2, 9) for columns in (500, 600, 700)), (5, 2376)],
)
def test_many_columns_of_few_values(fit_on_spark, values, columns):
    rng = np.random.default_rng(values)
    x = rng.integers(0, values, (60_000, columns), dtype=np.int8).astype(np.float32)
    tested = np.linspace(0, columns - 1, 12).astype(int)
    y = x[:, tested].sum(axis=1) / values + rng.normal(size=len(x))
    assert_as_good_as_the_cpu(fit_on_spark, Table(x, y), 50_000, tested, [])


@pytest.mark.parametrize("params", [{}, {"num_threads": 8, "max_cat_to_onehot": 16}], ids=str)
@pytest.mark.parametrize("levels", [33, 256, 257, 5000, 30_000])
def test_a_categorical_column_of_many_levels(fit_on_spark, levels, params):
    rng, rows = np.random.default_rng(levels), max(200_000, 50 * levels)
    x = np.c_[rng.normal(size=rows + 100_000), rng.integers(0, levels, rows + 100_000)]
    y = 0.5 * x[:, 0] + rng.normal(size=levels)[x[:, 1].astype(int)] + 0.5 * rng.normal(size=len(x))
    assert_as_good_as_the_cpu(fit_on_spark, Table(x, y), rows, [1], [1], **params)


def drifting_columns(signal, rows=1_000_000, columns=380):
    """Columns that hold a level for up to 2,048 rows, in time order, some with gaps."""
    rng = np.random.default_rng(0)
    by_column = np.empty((columns, rows), dtype=np.float32)
    for index, values in enumerate(by_column):
        held_for = 1 << index % 12
        levels = rng.standard_normal(rows // held_for + 1, dtype=np.float32)
        shapes = {0: levels > 1.5, 1: levels.clip(min=0)}
        values[:] = shapes.get(index % 7, levels).repeat(held_for)[:rows]
        values[: 50 * index if index % 5 == 0 else 0] = np.nan
    x = by_column.T.copy()
    score = 0.5 * x[:, 2] + 0.4 * x[:, 9] + 0.3 * x[:, 3] * x[:, 11] + 0.3 * x[:, 23]
    return Table(x, (rng.random(rows) < 1 / (1 + np.exp(2.55 - signal * score))).astype(float))


# With these, LightGBM's own CUDA learner was reported to saturate its probabilities.
REPORTED = {
    "objective": "binary",
    "learning_rate": 0.0095,
    "num_leaves": 186,
    "max_depth": 7,
    "min_child_samples": 100,
    "feature_fraction": 0.593,
    "bagging_fraction": 0.518,
    "bagging_freq": 4,
    "lambda_l1": 0.592,
    "lambda_l2": 0.127,
    "min_gain_to_split": 0.001,
    "seed": 42,
}


# The weak signal is that of a market. Only the strong one can be worth a tenth of the loss.
@pytest.mark.parametrize(
    ("signal", "runs", "control_factor"), [(1, 5, 1.0), (2, 1, 1.1)], ids=["weak", "strong"]
)
def test_time_ordered_rows_give_one_shallow_unsaturated_model(
    fit_on_spark, signal, runs, control_factor
):
    data = drifting_columns(signal)
    training, late = data.take(slice(900_000)), data.take(slice(800_000, None))
    arguments = " ".join(f"{key}={value}" for key, value in REPORTED.items())
    classifier = LightGBMClassifier(numIterations=200, passThroughArgs=arguments)

    def fit(rows, device="cuda"):
        return train(rows, 200, device, categorical=[], **REPORTED)

    def measure(model):
        p = model.predict(late.x)
        return p.max(), log_loss(late.y[100_000:], p[100_000:])

    cpu_top, cpu_loss = measure(fit(training, "cpu"))
    blinded = Table(training.x.copy(), training.y)
    blinded.x[:, [2, 3, 9, 11, 23]] = 0
    _, control_loss = measure(fit(blinded))
    assert control_loss > control_factor * cpu_loss
    for way in (lambda: fit(training), lambda: fit_on_spark(classifier, training)):
        models = [way() for _ in range(runs)]
        top, loss = measure(models[0])
        print(f"top p: cpu {cpu_top:.4f}, ours {top:.4f}")
        print(f"loss: cpu {cpu_loss:.6f}, ours {loss:.6f}, control {control_loss:.6f}")
        assert len({tree_text(model) for model in models}) == 1
        assert max(map(depth, structures(models[0]))) == 7
        assert top == pytest.approx(cpu_top, abs=0.05)
        assert loss == pytest.approx(cpu_loss, rel=0.005)
