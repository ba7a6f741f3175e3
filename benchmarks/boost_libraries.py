"""Drives each library a round at a time, from rows that it has already binned."""

import ctypes
import importlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from boost_jobs import Job
from machine import Unavailable
from workloads import Array, Rows, Workload, query_sizes, training_rows


@dataclass(frozen=True)
class Training:
    boost: Callable[[], object]  # Runs one round, and measures the job's metric if it has one.
    predict: Callable[[Array], Array]


class Library(Protocol):
    """A library with one workload's rows. Each of its modes is timed as a contender of its own."""

    def start(self, job: Job, mode: str) -> Training: ...


_QUANTIZED = {"use_quantized_grad": True}
MODES: dict[str, dict[str, dict[str, Any]]] = {
    "ours": {"ours": {}, "ours, quantized": _QUANTIZED},
    "XGBoost": {"XGBoost": {}},
    "Falcata": {
        "Falcata": {},
        "Falcata, fixedpoint": {"quant_mode": "fixedpoint"},
        "Falcata, stochastic": {"quant_mode": "stochastic"},
    },
    "LightGBM": {"LightGBM": {}, "LightGBM, quantized": _QUANTIZED},
}


def open_library(name: str, workload: Workload, watches: bool, ours: Path | None) -> Library:
    """Bins the training rows, and the held-out rows too if a job `watches` them."""
    if name == "XGBoost":
        return XGBoost(workload, watches)
    module = importlib.import_module("falcata" if name == "Falcata" else "lightgbm")
    params: dict[str, Any] = {"device_type": "cpu" if name == "LightGBM" else "cuda"}
    if name == "ours":
        use_our_library(module, ours)
        params |= {"enable_bundle": False, "is_enable_sparse": False}  # As it is under Spark.
    return LightGBMFamily(module, params, MODES[name], workload, watches)


def use_our_library(lightgbm: Any, path: Path | None) -> None:
    """Makes the module call this library, or else the one that `build-native` has built."""
    lightgbm.basic._LIB = ctypes.CDLL(str(path or _built_library()))
    lightgbm.basic._LIB.LGBM_GetLastError.restype = ctypes.c_char_p


def _built_library() -> Path:
    from lightgbm_spark import _installation  # Only here, to keep it out of the peers' processes.

    return _installation.cuda_jar().with_name("lib_lightgbm.so")


def _groups(workload: Workload, rows: Rows) -> Array | None:
    return query_sizes(len(rows.y)) if workload.task == "lambdarank" else None


class LightGBMFamily:
    """Any library with the Python interface of `lightgbm`."""

    def __init__(
        self,
        module: Any,
        params: dict[str, Any],
        modes: dict[str, dict[str, Any]],
        workload: Workload,
        watches: bool,
    ) -> None:
        self._module, self._modes = module, modes
        common = {"verbosity": -1, "feature_pre_filter": False, "num_threads": os.cpu_count()}
        self._params = params | common

        def dataset(rows: Rows, **options: Any) -> Any:
            return module.Dataset(
                rows.x,
                rows.y,
                group=_groups(workload, rows),
                categorical_feature=list(workload.categorical),
                params=self._params,
                **options,
            ).construct()

        self._rows = dataset(training_rows(workload))
        self._held_out = dataset(workload.test(), reference=self._rows) if watches else None

    def start(self, job: Job, mode: str) -> Training:
        params = self._params | job.settings | self._modes[mode]
        booster = self._module.Booster(params, self._rows)
        if "metric" in job.params:
            booster.add_valid(self._held_out, "held out")
        return Training(lambda: (booster.update(), booster.eval_valid()), booster.predict)


_XGBOOST_OBJECTIVES: dict[str, dict[str, Any]] = {
    "binary": {"objective": "binary:logistic"},
    "multiclass": {"objective": "multi:softprob"},
    "lambdarank": {"objective": "rank:ndcg"},
    "regression": {"objective": "reg:squarederror"},
    "tweedie": {"objective": "reg:tweedie"},
    "poisson": {"objective": "count:poisson"},
    "huber": {"objective": "reg:pseudohubererror"},
    "regression_l1": {"objective": "reg:absoluteerror"},
    "quantile": {"objective": "reg:quantileerror", "quantile_alpha": 0.9},
}


class XGBoost:
    def __init__(self, workload: Workload, watches: bool) -> None:
        import cupy
        import xgboost

        kinds = ["c" if at in workload.categorical else "q" for at in range(workload.columns)]

        def matrix(rows: Rows, **options: Any) -> Any:
            return xgboost.QuantileDMatrix(
                cupy.asarray(rows.x, dtype=cupy.float32),
                rows.y,
                group=_groups(workload, rows),
                feature_types=kinds,
                enable_categorical=True,
                **options,
            )

        self._rows = matrix(training_rows(workload))
        self._held_out = [matrix(workload.test(), ref=self._rows)] if watches else []
        cupy.get_default_memory_pool().free_all_blocks()

    def start(self, job: Job, mode: str) -> Training:
        import cupy
        import xgboost

        watched = self._held_out if "metric" in job.params else []
        booster = xgboost.Booster(self._params(job.settings), [self._rows, *watched])
        rounds = iter(range(job.rounds + 1))

        def boost() -> None:
            booster.update(self._rows, next(rounds))
            for rows in watched:
                booster.eval(rows)

        return Training(boost, lambda x: cupy.asnumpy(booster.inplace_predict(cupy.asarray(x))))

    def _params(self, settings: dict[str, Any]) -> dict[str, Any]:
        """Trees grow level by level, which is its default and several times its leaf-wise speed."""
        objective = _XGBOOST_OBJECTIVES.get(settings["objective"])
        if objective is None:
            raise Unavailable("has no such loss")
        metrics = {"binary_logloss": "logloss", "ndcg": "ndcg@10"}
        optional = {
            "num_class": settings["num_class"] if settings["num_class"] > 1 else None,
            "eval_metric": metrics.get(settings["metric"]),
        }
        return {
            "device": "cuda",
            "max_depth": math.ceil(math.log2(settings.get("num_leaves", 31))),
            "learning_rate": settings.get("learning_rate", 0.1),
            "colsample_bytree": settings.get("feature_fraction", 1),
            "subsample": settings.get("bagging_fraction", 1),
            "min_child_weight": settings.get("min_data_in_leaf", 1),
            **objective,
            **{name: value for name, value in optional.items() if value},
        }
