"""Contenders that work on rows in memory, with no Spark."""

import ctypes
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import lightgbm

from lightgbm_spark import _installation
from trial import Contender, Run, Setup, Unavailable
from workloads import Array, Rows, Workload, query_sizes, training_rows

TREES, LEAVES, BINS, LEARNING_RATE = 100, 255, 255, 0.1
CLASSES = 10
# The learning rates and L2 penalties that tuning tries.
RATES, PENALTIES = [0.05, 0.1], [0, 1, 3, 10, 30]
# The rows on which a model is trained whose scoring is timed.
SCORING_MODEL_ROWS = 100_000


@dataclass(frozen=True)
class Variant:
    """With `validates`, the AUC of the held-out rows is measured after every round."""

    leaves: int = LEAVES
    bagging: float = 1.0
    validates: bool = False


def rounds_of(workload: Workload) -> int:
    return TREES // CLASSES if workload.task == "multiclass" else TREES


def lightgbm_params(workload: Workload, variant: Variant) -> dict[str, Any]:
    return {
        "objective": workload.task,
        "num_class": CLASSES if workload.task == "multiclass" else 1,
        "num_leaves": variant.leaves,
        "max_bin": BINS,
        "learning_rate": LEARNING_RATE,
        "bagging_fraction": variant.bagging,
        "bagging_freq": int(variant.bagging < 1),
        "metric": "auc" if variant.validates else "none",
        "num_threads": os.cpu_count(),
        "verbosity": -1,
    }


def _groups(workload: Workload) -> Array | None:
    return query_sizes(workload.rows) if workload.task == "lambdarank" else None


def _dataset(workload: Workload, rows: Rows, params: dict[str, Any]) -> lightgbm.Dataset:
    categorical = list(workload.categorical)
    return lightgbm.Dataset(
        rows.x, rows.y, group=_groups(workload), categorical_feature=categorical, params=params
    ).construct()


def lightgbm_boosting(learner: str, variant: Variant) -> Contender:
    """From a constructed Dataset. On a GPU the time includes copying its bins there."""

    def runs(workload: Workload, setup: Setup) -> Iterator[Run]:
        params = lightgbm_params(workload, variant)
        if learner == "upstream CUDA" and setup.upstream is None:
            raise Unavailable("needs --upstream")
        if learner != "CPU":
            ours = _installation.cuda_jar().with_name("lib_lightgbm.so")
            library = ctypes.CDLL(str(ours if learner == "ours" else setup.upstream))
            library.LGBM_GetLastError.restype = ctypes.c_char_p
            vars(lightgbm.basic)["_LIB"] = library
            params["device_type"] = "cuda"
        if learner == "ours":
            params |= {"enable_bundle": False, "is_enable_sparse": False}  # As it is under Spark.
        data = _dataset(workload, training_rows(workload), params)
        held = [workload.test()] if variant.validates else []
        validation = [data.create_valid(rows.x, rows.y).construct() for rows in held]

        def train(rounds: int) -> Run:
            start = time.perf_counter()
            booster = lightgbm.Booster(params, data)
            for own in validation:
                booster.add_valid(own, "validation")
            created = time.perf_counter()
            for _ in range(rounds):
                booster.update()
                booster.eval_valid()
            end = time.perf_counter()
            return scored_by(booster.model_to_string(), end - start, load=created - start)

        train(1)
        while True:
            yield train(rounds_of(workload))

    return Contender(learner if learner == "ours" else f"LightGBM {learner}", runs, True)


def scored_by(model: str, seconds: float, **phases: float) -> Run:
    return Run(seconds, lambda x: predict_with(model, x), phases)


def predict_with(model: str, x: Any) -> Any:
    return lightgbm.Booster(model_str=model).predict(x)


def xgboost_params(leaves: int | None) -> dict[str, Any]:
    """Leaf-wise, or with no `leaves` level by level."""
    leaf_wise = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": leaves}
    shape = leaf_wise if leaves else {"grow_policy": "depthwise", "max_depth": 8}
    return {"device": "cuda", "learning_rate": LEARNING_RATE, **shape}


def xgboost_boosting(variant: Variant, is_leaf_wise: bool = True) -> Contender:
    """From a QuantileDMatrix that is on the GPU already."""

    def runs(workload: Workload, setup: Setup) -> Iterator[Run]:
        import cupy
        import xgboost

        params = xgboost_params(variant.leaves if is_leaf_wise else None)
        params |= {"subsample": variant.bagging, "eval_metric": "auc"}
        objectives: dict[str, dict[str, Any]] = {
            "binary": {"objective": "binary:logistic"},
            "regression": {"objective": "reg:squarederror"},
            "multiclass": {"objective": "multi:softprob", "num_class": CLASSES},
            "lambdarank": {"objective": "rank:ndcg"},
        }
        params |= objectives[workload.task]
        kinds = ["c" if at in workload.categorical else "q" for at in range(workload.columns)]
        columns = {"feature_types": kinds, "enable_categorical": True}

        def matrix(rows: Rows, **options: Any) -> Any:
            return xgboost.QuantileDMatrix(cupy.asarray(rows.x), rows.y, **columns, **options)

        data = matrix(training_rows(workload), group=_groups(workload))
        held = [(matrix(workload.test(), ref=data), "validation")] if variant.validates else []
        cupy.get_default_memory_pool().free_all_blocks()

        def train(rounds: int) -> Run:
            start = time.perf_counter()
            booster = xgboost.train(params, data, rounds, evals=held, verbose_eval=False)
            seconds = time.perf_counter() - start
            return Run(seconds, lambda x: booster.predict(xgboost.DMatrix(x, **columns)))

        train(1)
        while True:
            yield train(rounds_of(workload))

    return Contender("XGBoost GPU" + (", leaf-wise" if is_leaf_wise else ", depth 8"), runs, True)


def _whole_fits(workload: Workload, setup: Setup) -> Iterator[Run]:
    params, rows = lightgbm_params(workload, Variant()), training_rows(workload)
    lightgbm.train(params, _dataset(workload, Rows(rows.x[:5000], rows.y[:5000]), params), 2)
    while True:
        start = time.perf_counter()
        data = _dataset(workload, rows, params)
        binned = time.perf_counter()
        booster = lightgbm.train(params, data, TREES)
        end = time.perf_counter()
        yield scored_by(booster.model_to_string(), end - start, bin=binned - start)


def _scoring(workload: Workload, setup: Setup) -> Iterator[Run]:
    params, rows = lightgbm_params(workload, Variant()), training_rows(workload)
    first = training_rows.__wrapped__(workload.with_rows(SCORING_MODEL_ROWS))
    booster = lightgbm.train(params, _dataset(workload, first, params), TREES)
    booster.predict(first.x)
    while True:
        start = time.perf_counter()
        booster.predict(rows.x, num_threads=os.cpu_count())
        yield scored_by(booster.model_to_string(), time.perf_counter() - start)


PLAIN_FIT = Contender("lightgbm", _whole_fits, True)
PLAIN_SCORING = Contender("lightgbm", _scoring, True)
