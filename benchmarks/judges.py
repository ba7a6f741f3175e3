"""LightGBM on the CPU, for its quality alone, where a plain fit of rows in memory will not do."""

import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import product
from typing import Any

import lightgbm
import numpy as np

from plain import PENALTIES, RATES, TREES, lightgbm_params, scored_by
from trial import Contender, Run, Setup
from workloads import Array, Rows, Workload, training_rows


class _Part(lightgbm.Sequence):
    """Some of a workload's rows, which are made again whenever LightGBM comes back to them."""

    def __init__(self, make: Callable[[range], Rows], rows: range) -> None:
        self._make, self._rows = make, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, idx: Any) -> Array:
        return np.array(self._make(self._rows).x[idx], dtype=np.float64)


def _from_parts(workload: Workload, params: dict[str, Any]) -> lightgbm.Booster:
    """Only the bins are held, since the floats of a large case take up to 24 GiB."""
    # Or LightGBM would choose by a timing, and the order of its sums would vary between runs.
    params = params | {"force_row_wise": True}
    make = lru_cache(maxsize=1)(workload.part)
    parts: list[Any] = [_Part(make, rows) for rows in workload.parts()]
    labels = np.concatenate([make(rows).y for rows in workload.parts()])
    return lightgbm.train(params, lightgbm.Dataset(parts, labels, params=params), TREES)


def _tuned(workload: Workload, params: dict[str, Any]) -> lightgbm.Booster:
    """The same search as on Spark, though in folds of LightGBM's own choice."""
    rows = training_rows(workload)
    data = lightgbm.Dataset(rows.x, rows.y, params=params)

    def auc(setting: dict[str, Any]) -> float:
        history: Any = lightgbm.cv(setting, data, TREES, nfold=3, metrics="auc")
        return float(history["valid auc-mean"][-1])

    grid = product(RATES, PENALTIES)
    settings = [params | {"learning_rate": rate, "lambda_l2": penalty} for rate, penalty in grid]
    return lightgbm.train(max(settings, key=auc), data, TREES)


def _judge(fit: Callable[[Workload, dict[str, Any]], lightgbm.Booster]) -> Contender:
    def runs(workload: Workload, setup: Setup) -> Iterator[Run]:
        while True:
            start = time.perf_counter()
            model = fit(workload, lightgbm_params(workload)).model_to_string()
            yield scored_by(model, time.perf_counter() - start)

    return Contender("LightGBM CPU", runs)


LARGE_FIT, TUNED_FIT = _judge(_from_parts), _judge(_tuned)
