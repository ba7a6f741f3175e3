"""A worker of our CUDA learner without Spark, on generated rows that are never all in memory."""

import ctypes
import time
from ctypes import byref, c_int, c_int64, c_void_p
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import lightgbm
import numpy as np

from workloads import Array

PARAMS = {
    "device_type": "cuda",
    "num_leaves": 255,
    "histogram_pool_size": 800,
    "enable_bundle": False,
    "feature_pre_filter": False,
    "verbosity": -1,
}
BLOCK_ROWS = 25_000
DISTINCT_BLOCKS = 320
SIGNAL_COLUMNS = 20


def call(name: str, *arguments: Any) -> None:
    basic: Any = lightgbm.basic
    basic._safe_call(getattr(basic._LIB, f"LGBM_{name}")(*arguments))


def _address(array: Array) -> c_void_p:
    return c_void_p(array.ctypes.data)


@dataclass(frozen=True)
class Table:
    """Uniform bins with the label of exchange.py.

    Its blocks differ only in the columns that the label depends on, and repeat after 8M rows.
    """

    blocks: int
    columns: int
    bins: int

    @cached_property
    def reference(self) -> lightgbm.Dataset:
        """Its sample is mostly 0, so Datasets that refer to it take no memory for their bins."""
        random = np.random.default_rng(0)
        size = (20_000, self.columns)
        x = random.integers(1, self.bins, size) * (random.random(size) < 0.2)
        return lightgbm.Dataset(x.astype(np.float32), params=PARAMS).construct()

    @cached_property
    def noise(self) -> Array:
        size = (self.columns, BLOCK_ROWS)
        return np.random.default_rng(1).integers(0, self.bins, size, dtype=np.uint8)

    @cached_property
    def signals(self) -> list[tuple[Array, Array]]:
        """The first columns and the labels of each distinct block."""
        random = np.random.default_rng(2)
        signals = []
        for _ in range(min(self.blocks, DISTINCT_BLOCKS)):
            bins = random.integers(0, self.bins, (SIGNAL_COLUMNS, BLOCK_ROWS), dtype=np.uint8)
            x = bins.astype(np.float32) / self.bins - 0.5
            y = x[0] + x[1] + sum(np.sin((n + 2) * x[n]) * x[n + 10] for n in range(10))
            signals.append((bins, y + 0.3 * random.standard_normal(BLOCK_ROWS, np.float32)))
        return signals


class Worker:
    """`collectives` are the four arguments of LGBM_SparkWorkerCreate that follow the rank."""

    def __init__(self, size: int = 1, rank: int = 0, collectives: tuple[Any, ...] = (None,) * 4):
        self.handle, self._dataset = c_void_p(), c_void_p()
        call("SparkWorkerCreate", size, rank, *collectives, None, 0, byref(self.handle))

    def load(self, table: Table, blocks: range) -> None:
        rows, dataset = len(blocks) * BLOCK_ROWS, self._dataset
        call("DatasetCreateByReference", table.reference._handle, c_int64(rows), byref(dataset))
        call("SparkWorkerOpenBins", self.handle, dataset, 0)
        bins, labels = table.noise.copy(), np.empty((len(blocks), BLOCK_ROWS), np.float32)
        starts = np.arange(table.columns + 1, dtype=np.int32) * BLOCK_ROWS
        for at, block in enumerate(blocks):
            bins[:SIGNAL_COLUMNS], labels[at] = table.signals[block % DISTINCT_BLOCKS]
            place = (self.handle, dataset, at * BLOCK_ROWS, BLOCK_ROWS)
            call("SparkWorkerPushDenseBins", *place, _address(bins), _address(starts), None)
        call("DatasetSetField", dataset, b"label", _address(labels), rows, 0)
        call("DatasetMarkFinished", dataset)

    def boost(self, trees: int) -> tuple[float, bytes]:
        """Returns the mean milliseconds of the trees after the first, and the text of all."""
        booster, is_finished, ends = c_void_p(), c_int(), []
        settings = " ".join(f"{name}={value}" for name, value in PARAMS.items()).encode()
        call("SparkBoosterCreate", self.handle, self._dataset, settings, byref(booster))
        for _ in range(trees):
            call("BoosterUpdateOneIter", booster, byref(is_finished))
            ends.append(time.perf_counter())
        text = ctypes.create_string_buffer((trees + 10) * 100_000)
        room = (c_int64(len(text)), byref(c_int64()), text)
        call("BoosterSaveModelToString", booster, 0, -1, 0, *room)
        call("BoosterFree", booster)
        return 1000 * (ends[-1] - ends[0]) / (trees - 1), text.value.split(b"end of trees")[0]

    def close(self) -> None:
        call("SparkWorkerFree", self.handle)
        call("DatasetFree", self._dataset)
