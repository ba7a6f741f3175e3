"""What the workers of a row split send to each other."""

import lightgbm
import numpy as np
import pytest
from scipy import sparse

from learning import tree_text
from native_workers import WorkerGroup, boosters
from support import Table, plain_model, table


def uniform(rows, columns):
    x = np.random.default_rng(0).random((rows, columns))
    x[:, 4:6] = 0  # These are the categorical columns.
    return Table(x, np.sin(9 * x[:, 0]) * x[:, 1] + x[:, 2])


@pytest.mark.parametrize(("is_quantized", "share"), [(False, 1 / 2), (True, 1 / 4)])
def test_histograms_travel_in_a_fraction_of_their_bytes(is_quantized, share):
    group, levels = WorkerGroup(2), 8
    params = {"max_depth": levels, "num_leaves": 2**levels, "min_data_in_leaf": 1}
    params |= {"use_quantized_grad": is_quantized, "weighted": False}
    (tree,) = boosters(group, uniform(200_000, 22), 1, "rows", **params)[0].dump_model()[
        "tree_info"
    ]
    assert tree["num_leaves"] == 2**levels
    # The root and one child of each split above the last level have a histogram. It has two 64-bit
    # sums for each bin, and a worker sends those of half the features.
    unpacked = 2 ** (levels - 1) * 16 * 255 * 20 / 2
    assert 0 < max(group.histogram_bytes) < share * unpacked


def bytes_of_root(x):
    """The Hessians are counts, and the gradients are all 0."""
    group = WorkerGroup(2)
    boosters(group, Table(x, np.zeros(len(x))), 1, "rows", weighted=False, min_data_in_bin=1)
    return group.histogram_bytes[0]


def test_a_feature_of_two_bins_sends_one_of_them():
    # The first worker has a quarter of the rows, so about 190 in each bin. That takes 8 bits.
    x = np.random.default_rng(0).integers(0, 2, (1520, 1280)).astype(float)
    assert 1280 <= bytes_of_root(x) < 1.25 * 1280


def test_empty_bins_take_one_bit():
    # The first worker has 1,000 rows in one bin of each feature, which would take 10 bits a bin.
    x = np.random.default_rng(0).random((4000, 40))
    x[:1000] = 2
    assert bytes_of_root(x) < 3 * 255 * 40 / 8


@pytest.mark.parametrize(("is_quantized", "undivided"), [(False, 5), (True, 6)])
def test_the_first_waves_of_a_large_tree_take_one_exchange(is_quantized, undivided):
    def exchanges(levels):
        group = WorkerGroup(2)
        params = {"num_leaves": 255, "max_depth": levels, "use_quantized_grad": is_quantized}
        boosters(group, uniform(4000, 300), 1, "rows", weighted=False, **params)
        return group.exchanges[0]

    fewer, just, more = (exchanges(undivided + levels) for levels in (-1, 0, 1))
    assert (just - fewer, more - just) == (1, 2)


def with_rare_columns(rows):
    dense = uniform(rows, 6)
    places = (np.arange(rows), np.random.default_rng(1).integers(0, 10_000, rows))
    rare = sparse.csr_matrix((np.ones(rows), places), (rows, 10_000))
    return Table(sparse.hstack([dense.x, rare], format="csr"), dense.y)


def test_a_wave_of_many_rows_travels_in_two_batches_and_arrives_whole():
    params = {"weighted": False, "max_depth": 6, "num_leaves": 64}
    params |= {"min_data_in_bin": 1, "feature_pre_filter": False}
    of_few, of_many, data = WorkerGroup(2), WorkerGroup(2), with_rare_columns(360_000)
    boosters(of_few, with_rare_columns(30_000), 1, "rows", **params)
    ours = boosters(of_many, data, 1, "rows", **params)[0]
    assert of_many.exchanges[0] - of_few.exchanges[0] in (1, 2)
    expected = plain_model(data, 1, **params).predict(data.x)
    np.testing.assert_allclose(ours.predict(data.x), expected, rtol=1e-6)


@pytest.mark.parametrize(("is_wide", "each"), [(False, 1), (True, 2)])
def test_a_small_wave_takes_one_exchange_and_a_large_one_two(is_wide, each):
    data = table("binary").widened() if is_wide else table("binary")

    def exchanges(levels):
        group = WorkerGroup(3)
        booster = boosters(group, data, 1, "rows", objective="binary", max_depth=levels)
        return group.exchanges[0], tree_text(booster[0])

    (shallow, _), (deep, text) = exchanges(2), exchanges(4)
    assert "cat_threshold" in text
    assert deep - shallow == 2 * each


@pytest.mark.parametrize(("size", "levels", "each"), [(2, 6, 1), (4, 2, 1), (4, 6, 2)])
def test_the_quantiles_of_the_leaves_take_the_exchanges_that_the_cost_model_counts(
    size, levels, each
):
    def exchanges(objective):
        group = WorkerGroup(size)
        params = {"objective": objective, "max_depth": levels, "num_leaves": 2**levels}
        data = uniform(20_000, 8)
        # Both objectives have the same gradients for such labels, and so grow the same tree.
        signs = Table(data.x, np.where(data.y > np.median(data.y), 1.0, -1.0))
        boosters(group, signs, 1, "rows", weighted=False, boost_from_average=False, **params)
        return group.exchanges[0]

    # There are 16 digits, and the workers then tell each other the rows that they have found.
    assert exchanges("regression_l1") - exchanges("regression") == 16 * each + 1


@pytest.mark.parametrize("outlier", [1e3, -1e9, 1e30])
def test_sums_of_any_size_and_sign_arrive_whole(outlier):
    data = uniform(3000, 9)
    data.y[::700] = outlier
    params = {"weighted": False, "min_data_in_leaf": 1, "boost_from_average": False}
    (alone,) = boosters(WorkerGroup(1), data, 3, "rows", **params)
    # With more workers than features, some have no share.
    for size in (2, 9):
        assert tree_text(boosters(WorkerGroup(size), data, 3, "rows", **params)[0]) == tree_text(
            alone
        )


def test_negative_hessians_arrive_whole():
    data = uniform(3000, 9)
    params = {"device_type": "cuda", "objective": "none", "verbosity": -1}
    bins = lightgbm.Dataset(data.x, data.y, params=params).construct()
    hessians = np.where(data.x[:, 3] < 0.2, -1, 2)

    def trained(size):
        parts = np.array_split(np.arange(3000), size)
        shares = [lightgbm.Dataset(data.x[own], reference=bins).construct() for own in parts]

        def work(rank):
            booster, own = lightgbm.Booster(params, shares[rank]), parts[rank]
            booster.update(fobj=lambda *_: (data.y[own], hessians[own]))
            return tree_text(booster)

        return WorkerGroup(size).run(work)[0]

    assert "num_leaves=31" in trained(1)
    assert trained(3) == trained(1)


def test_a_wave_of_more_sums_than_one_exchange_takes_arrives_whole():
    data = uniform(20_000, 32)
    params = {"weighted": False, "max_bin": 20_000, "min_data_in_bin": 1, "min_data_in_leaf": 1}
    params |= {"max_depth": 6, "num_leaves": 64}
    # The last wave with histograms has 16 of them, each of 600,000 bins.
    alone, together = (boosters(WorkerGroup(size), data, 1, "rows", **params)[0] for size in (1, 2))
    assert tree_text(together) == tree_text(alone)
