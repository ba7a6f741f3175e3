"""Seeded data of the kinds that people boost on. It is made in parts, each from its own seed."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
PART_CELLS = 1 << 27
# The values that each of the last columns of `mixed` takes.
CATEGORIES = (5, 30, 100, 250)


@dataclass(frozen=True)
class Rows:
    x: Any  # An array, or a sparse matrix.
    y: Array


@dataclass(frozen=True)
class Workload:
    """`make` is given a generator, the index of a part's first row, and the part's shape."""

    name: str
    task: str
    make: Callable[[np.random.Generator, int, int, int], Rows]
    rows: int
    columns: int
    held_out: int = 100_000
    categorical: tuple[int, ...] = ()

    def scaled(self, factor: float) -> "Workload":
        return replace(self, rows=int(self.rows * factor), held_out=int(self.held_out * factor))

    def with_rows(self, rows: int) -> "Workload":
        return replace(self, rows=rows)

    def parts(self) -> list[range]:
        """Of equal size, and so many that 16 cores have equal work."""
        count = 16 * math.ceil(self.rows * min(self.columns, 4096) / (16 * PART_CELLS))
        cuts = [self.rows * part // count for part in range(count + 1)]
        return [range(first, end) for first, end in pairwise(cuts)]

    def part(self, rows: range) -> Rows:
        return self.make(np.random.default_rng(rows.start), rows.start, len(rows), self.columns)

    def test(self) -> Rows:
        return self.part(range(self.rows, self.rows + self.held_out))


@lru_cache(maxsize=1)
def training_rows(workload: Workload) -> Rows:
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        parts = list(threads.map(workload.part, workload.parts()))
    join = sparse.vstack if sparse.issparse(parts[0].x) else np.concatenate
    x = join([part.x for part in parts]).astype(np.float32, copy=False)
    return Rows(x, np.concatenate([part.y for part in parts]))


def query_sizes(rows: int) -> Array:
    """Of 20 to 180 rows each."""
    ends = np.cumsum(np.random.default_rng(0).integers(20, 181, rows // 20 + 1))
    return np.diff([0, *ends[ends < rows], rows])


def _interactions(rng: np.random.Generator, rows: int, columns: int) -> Rows:
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    strong = np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + np.abs(x[:, 3]) * x[:, 4]
    weak = 0.15 * x[:, 5:].sum(axis=1)
    return Rows(x, strong + weak + rng.standard_normal(rows, dtype=np.float32))


def _tall(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Like Higgs: dense floats, and a label with interactions."""
    made = _interactions(rng, rows, columns)
    return Rows(made.x, (made.y > 0).astype(np.float32))


def _ordered(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Like market data: values that hold for 1 to 2,048 rows, gaps at the start, 9% positives."""
    x = np.empty((rows, columns), dtype=np.float32, order="F")
    for column in range(columns):
        hold = 1 << column % 12
        values = rng.standard_normal(rows // hold + 1, dtype=np.float32).repeat(hold)[:rows]
        x[:, column] = {0: values > 1.5, 1: values.clip(min=0)}.get(column % 7, values)
        if column % 5 == 0:
            x[: max(50 * column - first, 0), column] = np.nan
    logit = 0.5 * x[:, 2] + 0.4 * x[:, 9] + 0.3 * (x[:, 3] * x[:, 11] + x[:, 23]) - 2.55
    return Rows(np.ascontiguousarray(x), (rng.logistic(size=rows) < logit).astype(np.float32))


def _discrete(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Like Numerai: five values a column, and a weak signal."""
    x = rng.integers(0, 5, (rows, columns), dtype=np.int8)
    return Rows(x, (0.02 * x[:, :40].sum(axis=1) + rng.standard_normal(rows)).astype(np.float32))


def _mixed(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Tall, with four categorical columns and a tenth of every third column missing."""
    numeric = _interactions(rng, rows, columns - len(CATEGORIES))
    codes = [(count * rng.random(rows) ** 2).astype(np.int32) for count in CATEGORIES]
    effects = np.random.default_rng(0).normal(0, 0.4, (len(CATEGORIES), max(CATEGORIES)))
    score = numeric.y + sum(effect[own] for effect, own in zip(effects, codes, strict=True))
    x = np.column_stack([numeric.x, np.array(codes, dtype=np.float32).T])
    x[:, ::3][rng.random(x[:, ::3].shape, dtype=np.float32) < 0.1] = np.nan
    return Rows(x, (score > 0).astype(np.float32))


def _classes(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Tall, with ten classes that each like other columns."""
    x = rng.standard_normal((rows, columns), dtype=np.float32)
    scores = x[:, :10] + x[:, 8:18] * x[:, 18:28] + rng.gumbel(size=(rows, 10))
    return Rows(x, scores.argmax(axis=1).astype(np.float32))


def _ranking(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Tall, with five grades of which the best are rare."""
    made = _interactions(rng, rows, columns)
    return Rows(made.x, np.digitize(made.y, [0, 1.5, 3, 4]).astype(np.float32))


def _hashed(rng: np.random.Generator, first: int, rows: int, columns: int) -> Rows:
    """Like hashed text: 50 counts a row, one from each stretch of columns, mostly common ones."""
    stretch = columns // 50
    words = (stretch ** rng.random((rows, 50))).astype(np.int32) - 1 + stretch * np.arange(50)
    counts = rng.geometric(0.7, words.shape).astype(np.float32)
    starts = np.arange(0, words.size + 1, 50)
    x = sparse.csr_matrix((counts.ravel(), words.ravel(), starts), (rows, columns))
    score = x @ np.random.default_rng(0).normal(0, 0.3, columns)
    return Rows(x, (rng.logistic(size=rows) < score).astype(np.float32))


TALL = Workload("tall", "binary", _tall, 10_000_000, 28)
ORDERED = Workload("ordered", "binary", _ordered, 1_000_000, 380)
DISCRETE = Workload("discrete", "regression", _discrete, 500_000, 2376)
MIXED = Workload("mixed", "binary", _mixed, 10_000_000, 28, 1_000_000, (24, 25, 26, 27))
CLASSES = Workload("classes", "multiclass", _classes, 10_000_000, 28)
RANKING = Workload("ranking", "lambdarank", _ranking, 10_000_000, 28)
HASHED = Workload("hashed", "binary", _hashed, 500_000, 1 << 18)
