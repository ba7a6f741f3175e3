"""The settings that all whole fits share, and plain `lightgbm` on rows in memory as a contender."""

import os
import time
from collections.abc import Iterator
from typing import Any

import lightgbm

from trial import Contender, Run, Setup
from workloads import Rows, Workload, training_rows

TREES, LEAVES, BINS, LEARNING_RATE = 100, 255, 255, 0.1
# The learning rates and L2 penalties that tuning tries.
RATES, PENALTIES = [0.05, 0.1], [0, 1, 3, 10, 30]


def lightgbm_params(workload: Workload) -> dict[str, Any]:
    return {
        "objective": workload.task,
        "num_leaves": LEAVES,
        "max_bin": BINS,
        "learning_rate": LEARNING_RATE,
        "metric": "none",
        "num_threads": os.cpu_count(),
        "verbosity": -1,
    }


def _dataset(rows: Rows, params: dict[str, Any]) -> lightgbm.Dataset:
    return lightgbm.Dataset(rows.x, rows.y, params=params).construct()


def scored_by(model: str, seconds: float, **phases: float) -> Run:
    return Run(seconds, lambda x: predict_with(model, x), phases)


def predict_with(model: str, x: Any) -> Any:
    return lightgbm.Booster(model_str=model).predict(x)


def _whole_fits(workload: Workload, setup: Setup) -> Iterator[Run]:
    params, rows = lightgbm_params(workload), training_rows(workload)
    lightgbm.train(params, _dataset(Rows(rows.x[:5000], rows.y[:5000]), params), 2)
    while True:
        start = time.perf_counter()
        data = _dataset(rows, params)
        binned = time.perf_counter()
        booster = lightgbm.train(params, data, TREES)
        end = time.perf_counter()
        yield scored_by(booster.model_to_string(), end - start, bin=binned - start)


PLAIN_FIT = Contender("lightgbm", _whole_fits, True)
