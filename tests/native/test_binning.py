"""The library finds the bins of the stock one, and the GPU puts raw values into them."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

from learning import train, tree_text
from lightgbm_spark import LightGBMRegressor
from support import WHEEL_LIBRARY, Table, outputs

ODD = [0.0, -0.0, 1e-36, -1e-34, 3e38, np.nan, np.inf, -np.inf]


def odd_columns(seed, rows=5000):
    """Two categorical columns, and numbers of each form in which a block stores them."""
    rng = np.random.default_rng(seed)

    def with_some(odd, usual):
        return np.where(rng.random(rows) < 0.05, rng.choice(odd, rows), usual).astype(usual.dtype)

    return [
        with_some([-1, -0.5, 2.7, 900, np.nan], rng.integers(0, 20, rows).astype(float)),
        rng.integers(-3, 400, rows, dtype=np.int32),
        rng.integers(-128, 128, rows, dtype=np.int8),
        rng.integers(-30_000, 30_000, rows, dtype=np.int16),
        rng.integers(-(2**40), 2**40, rows),
        with_some(ODD, rng.normal(size=rows).astype(np.float32)),
        with_some(ODD, rng.normal(size=rows) * 10.0 ** rng.integers(-30, 30, rows)),
        -np.exp(rng.normal(size=rows)),
        1 + rng.integers(0, 20, rows) * 2.0**-52,
    ]


def table_of(columns):
    ranks = [np.unique(own, return_inverse=True)[1] for own in columns]
    y = sum(np.sin(9 * own / own.max()) for own in ranks)
    return Table(np.column_stack(columns), y.astype(np.float32))


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_gets_the_bins_of_the_stock_library(use_library, seed):
    data = table_of(odd_columns(seed))
    params = {"categorical": [0, 1], "num_leaves": 200, "num_threads": 1, "force_col_wise": True}
    ours = tree_text(train(data, 3, "cpu", **params))
    use_library(WHEEL_LIBRARY)
    assert ours == tree_text(train(data, 3, "cpu", **params))


@pytest.mark.parametrize(
    "params", [{}, {"zero_as_missing": True}, {"use_missing": False}, {"max_bin": 700}], ids=str
)
def test_raw_values_get_the_bins_that_lightgbm_gives_them(
    spark, library_path, cuda_library, tmp_path, params
):
    library_path(cuda_library)
    columns = odd_columns(len(str(params)))
    data, names = table_of(columns), [f"x{at}" for at in range(len(columns))]
    pq.write_table(pa.table([*columns, data.y], [*names, "label"]), tmp_path / "rows.parquet")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet"))
    stage = LightGBMRegressor(deviceType="cuda", featuresCols=names, numIterations=3, numLeaves=200)
    arguments = " ".join(f"{key}={str(value).lower()}" for key, value in params.items())
    model = stage.setParams(categoricalSlotIndexes=[0, 1], passThroughArgs=arguments).fit(frame)

    expected = train(data, 3, categorical=[0, 1], num_leaves=200, **params).predict(data.x)
    assert_allclose(outputs(model, frame), expected, rtol=0, atol=1e-12)
