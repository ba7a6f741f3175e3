"""Small fits that reach every kernel. As a program, it runs them with the library it is given."""

import ctypes
import sys

import lightgbm
import numpy as np

from learning import train, tree_text
from native_workers import WorkerGroup, boosters, route_boosters
from support import CATEGORICAL, rare_values, table

BAGGING = {"bagging_fraction": 0.6, "bagging_freq": 1}
QUANTIZED = {"use_quantized_grad": True}
# Their gradients need no logarithm, which the GPU and the host may round differently.
EXACT = [
    ("regression", {"num_leaves": 150, "min_data_in_leaf": 3}),
    ("regression", {**BAGGING, "extra_trees": True, "feature_fraction_bynode": 0.5}),
    ("regression", {"data_sample_strategy": "goss", "learning_rate": 0.9, "max_depth": 5}),
    ("regression", {"objective": "l1", "max_bin": 20_000, "min_data_in_bin": 1, **BAGGING}),
    (
        "regression",
        {"boosting": "dart", "skip_drop": 0, "drop_rate": 0.7, "histogram_pool_size": 1},
    ),
    ("regression", {"monotone_constraints": [1] + [0] * 40, "path_smooth": 3, "lambda_l1": 1}),
    ("multiclass", {"objective": "multiclassova", "num_class": 4, "zero_as_missing": True}),
    ("binary", {"objective": "binary", "metric": "auc,average_precision,binary_logloss"}),
    ("multiclass", {"objective": "multiclass", "num_class": 4, "metric": "auc_mu"}),
    ("positive", {"objective": "tweedie", "feature_fraction": 0.3, **BAGGING}),
    ("positive", {"objective": "mape", "feature_fraction": 0.1, "num_leaves": 700}),
    ("binary", {"objective": "binary", **QUANTIZED, "num_grad_quant_bins": 31, **BAGGING}),
    ("regression", {**QUANTIZED, "num_grad_quant_bins": 200, "quant_train_renew_leaf": True}),
    ("ranking", {"objective": "rank_xendcg"}),
    ("regression", {"weighted": False, "max_depth": 6}),
    ("sparse", {"min_data_in_leaf": 3, **BAGGING}),
]
WITH_LOGARITHM = [
    ("ranking", {"objective": "lambdarank", "metric": "ndcg,map"}),
    ("clicks", {"objective": "lambdarank", "bagging_by_query": True, **BAGGING}),
]


def fit(task, params, rows, rounds):
    if task == "sparse":
        return tree_text(train(rare_values(rows // 10), rounds, **params))
    data = table("ranking" if task == "clicks" else task, rows)
    rng = np.random.default_rng(1)
    levels = rng.integers(0, 900, rows)
    data.x = np.c_[data.x, levels, rng.integers(0, 9, (rows, 33))]
    if task == "clicks":
        data.columns["position"] = (levels % 11).astype(np.int32)
    if task == "regression":
        data.y += levels % 3
        data.y[::997] *= 1000  # These carry out of the 32-bit cells.
    booster = train(data, rounds, categorical=[*CATEGORICAL, 7], cat_smooth=1, **params)
    booster.eval_train()
    return tree_text(booster)


def fit_together(split):
    data, held_out = (
        table("regression", 1500).by_label().widened(),
        table("regression", 100).widened(),
    )
    # racecheck loses track of kernels that several threads launch at once.
    workers = boosters(
        WorkerGroup(3, in_turns=True),
        data,
        2,
        split,
        validation=held_out,
        objective="l1",
        **BAGGING,
    )
    return tree_text(workers[0])


if __name__ == "__main__":
    lightgbm.basic._LIB = ctypes.CDLL(sys.argv[1])
    lightgbm.basic._LIB.LGBM_GetLastError.restype = ctypes.c_char_p
    route_boosters(lightgbm.basic._LIB)
    models = [fit(*case, rows=10_000, rounds=2) for case in EXACT + WITH_LOGARITHM]
    models += map(fit_together, ["rows", "columns"])
    print("trees:", sum(model.count("Tree=") for model in models))
