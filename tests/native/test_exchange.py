"""What the workers of a row split send to each other."""

import numpy as np
import pytest

from learning import tree_text
from native_workers import WorkerGroup, boosters
from support import Table, table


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


def test_a_wave_of_more_sums_than_one_exchange_takes_arrives_whole():
    data = uniform(20_000, 32)
    params = {"weighted": False, "max_bin": 20_000, "min_data_in_bin": 1, "min_data_in_leaf": 1}
    params |= {"max_depth": 6, "num_leaves": 64}
    # The last wave with histograms has 16 of them, each of 600,000 bins.
    alone, together = (boosters(WorkerGroup(size), data, 1, "rows", **params)[0] for size in (1, 2))
    assert tree_text(together) == tree_text(alone)
