"""Without randomness, the trees are those of LightGBM's CPU learner on the same bins."""

import numpy as np
import pytest

from learning import count_equal_splits, depth, structures, train
from support import Table, table

MONOTONE = [1, -1, 1, 0, 0, 0, -1]
OPTIONS = [
    {"num_leaves": 200, "min_data_in_leaf": 10},
    {"max_depth": 4},
    {"min_data_in_leaf": 150},
    {"min_sum_hessian_in_leaf": 120},
    {"min_gain_to_split": 150},
    {"lambda_l1": 20},
    {"lambda_l2": 80},
    {"max_delta_step": 1.2},
    {"path_smooth": 40},
    {"monotone_constraints": MONOTONE},
    {"monotone_constraints": MONOTONE, "monotone_penalty": 0.7},
    {"monotone_constraints": MONOTONE, "monotone_penalty": 2.5},
    {"interaction_constraints": [[0, 1, 4], [2, 3, 5], [0, 6]]},
    {"feature_contri": [0.2, 1, 3, 1, 0, 0.5, 1]},
    {"max_cat_to_onehot": 64},
    {"max_cat_threshold": 3},
    {"cat_l2": 200},
    {"cat_smooth": 70},
    {"min_data_per_group": 10},
    {"use_missing": False},
    {"zero_as_missing": True},
    {"max_bin": 2000, "min_data_in_bin": 1},
    {"max_bin": 3},
    {"boost_from_average": False, "lambda_l2": 9},
]


@pytest.mark.parametrize("option", OPTIONS, ids=str)
def test_an_option_gives_the_cpus_splits(option):
    data = table("regression", 5000)
    ours, theirs, without = (
        train(data, 3, **option),
        train(data, 3, "cpu", **option),
        train(data, 3, "cpu"),
    )
    assert count_equal_splits(ours, theirs) >= 14
    assert structures(theirs) != structures(without)


@pytest.mark.parametrize(
    ("task", "params"),
    [
        *[("regression", {"objective": name}) for name in ("l2", "huber", "fair")],
        *[("positive", {"objective": name}) for name in ("poisson", "gamma", "tweedie")],
        # With weights, the CPU takes the first row's Hessian for that of every row in mape.
        ("positive", {"objective": "mape", "weighted": False}),
        *[("share", {"objective": name}) for name in ("cross_entropy", "cross_entropy_lambda")],
        ("share", {"objective": "cross_entropy_lambda", "weighted": False}),
        *[("regression", {"objective": name, "reg_sqrt": True}) for name in ("l2", "l1", "fair")],
        ("positive", {"objective": "mape", "force_row_wise": True}),
        ("positive", {"objective": "tweedie", "tweedie_variance_power": 1.2}),
        ("multiclass", {"objective": "multiclassova", "num_class": 4, "is_unbalance": True}),
        ("regression", {"objective": "l1"}),
        ("regression", {"objective": "quantile", "alpha": 0.3}),
        ("binary", {"objective": "binary"}),
        ("binary", {"objective": "binary", "is_unbalance": True, "sigmoid": 0.6}),
        ("binary", {"objective": "binary", "scale_pos_weight": 3}),
        ("multiclass", {"objective": "multiclass", "num_class": 4}),
        ("multiclass", {"objective": "multiclassova", "num_class": 4}),
        ("ranking", {"objective": "lambdarank"}),
        ("ranking", {"objective": "lambdarank", "lambdarank_truncation_level": 4, "sigmoid": 2}),
        (
            "ranking",
            {"objective": "lambdarank", "lambdarank_norm": False, "label_gain": [0, 2, 3, 9]},
        ),
        ("ranking", {"objective": "rank_xendcg"}),
        ("regression", {"boosting": "dart", "drop_rate": 0.6, "skip_drop": 0}),
    ],
    ids=str,
)
def test_an_objective_gives_the_cpus_splits_beyond_its_first_round(task, params):
    data = table(task, 5000)
    ours, theirs = (train(data, 4, device, num_leaves=6, **params) for device in ("cuda", "cpu"))
    assert count_equal_splits(ours, theirs) >= 10 * params.get("num_class", 1)


def test_custom_gradients_give_the_cpus_splits():
    def quartic(scores, dataset):
        residuals = scores - dataset.get_label()
        return residuals**3, 3 * residuals**2 + 1

    data = table("regression", 5000)
    ours, theirs = (train(data, 3, device, objective=quartic) for device in ("cuda", "cpu"))
    assert count_equal_splits(ours, theirs) >= 60


@pytest.mark.parametrize("params", [{}, {"objective": "quantile"}, {"max_depth": 12}], ids=str)
def test_a_tree_of_thousands_of_leaves(params):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(120_000, 3))
    data = Table(x, np.sin(3 * x).sum(axis=1) + rng.normal(size=len(x)))
    ours, theirs = (
        train(data, 1, device, categorical=[], num_leaves=4096, **params)
        for device in ("cuda", "cpu")
    )
    leaves = ours.dump_model()["tree_info"][0]["num_leaves"]
    assert leaves > 1024 if params else leaves == 4096
    assert count_equal_splits(ours, theirs) >= (100 if params else 1000)


def random_case(rng):
    rows, kinds = rng.integers(300, 4000), rng.integers(0, 6, rng.integers(1, 70))
    makers = [
        lambda: rng.normal(size=rows),
        lambda: rng.exponential(size=rows),
        lambda: rng.normal(size=rows) * (rng.random(rows) < 0.1),
        lambda: np.where(rng.random(rows) < 0.85, 3, rng.normal(size=rows)),
        lambda: rng.integers(0, rng.integers(2, 6), rows),
        lambda: rng.zipf(1.2, rows) % rng.integers(2, 700),
    ]
    x = np.column_stack([makers[kind]() for kind in kinds]).astype(float)
    x[rng.random(x.shape) < rng.choice([0, 0.03, 0.4], len(kinds))] = np.nan
    y = np.sin(np.nan_to_num(x, nan=2) * 1.7) @ rng.normal(size=len(kinds)) + rng.normal(size=rows)
    choices = {
        "num_leaves": [2, 12, 70],
        "max_depth": [-1, -1, 3, 6],
        "min_data_in_leaf": [5, 20, 60],
        "lambda_l1": [0, 2],
        "lambda_l2": [0, 5],
        "path_smooth": [0, 0, 8],
        "max_bin": [15, 255, 600],
        "max_cat_to_onehot": [4, 16],
        "min_data_per_group": [5, 100],
        "cat_smooth": [1, 10],
    }
    params = {key: rng.choice(values).item() for key, values in choices.items()}
    if rng.random() < 0.3:
        params["monotone_constraints"] = (rng.integers(-1, 2, len(kinds)) * (kinds < 5)).tolist()
    params["categorical"] = np.flatnonzero(kinds == 5).tolist()
    return Table(x, y, {"weight": rng.uniform(0.5, 2, rows)}), params


def test_random_shapes_missing_values_and_options():
    equal = splits = 0
    for seed in range(60):
        data, params = random_case(np.random.default_rng(seed))
        ours, theirs = train(data, 2, **params), train(data, 2, "cpu", **params)
        equal += count_equal_splits(ours, theirs)
        splits += theirs.feature_importance().sum()
        if params["max_depth"] > 0:
            assert max(map(depth, structures(ours))) <= params["max_depth"]
    assert equal > 0.8 * splits
