"""Several workers of our library give the bits of one, and so does a resumed fit."""

import lightgbm
import numpy as np
import pytest

from learning import train, training_scores, tree_text
from native_workers import Worker, WorkerGroup, boosters
from support import CATEGORICAL, plain_dataset, table

BAGGING = {"bagging_fraction": 0.6, "bagging_freq": 2}
CLASSES = {"num_class": 4}
CASES = {
    "bagging": ("binary", {"objective": "binary", **BAGGING}),
    "unbalanced": (
        "binary",
        {"objective": "binary", "is_unbalance": True, "pos_bagging_fraction": 0.5}
        | {"bagging_freq": 1},
    ),
    "goss": ("regression", {"data_sample_strategy": "goss", "learning_rate": 0.5}),
    "dart": ("regression", {"boosting": "dart", "skip_drop": 0, "drop_rate": 0.5, **BAGGING}),
    "forest": ("binary", {"objective": "binary", "boosting": "rf", **BAGGING}),
    "absent class": ("multiclass", {"objective": "multiclass", "num_class": 5}),
    "one against all": (
        "multiclass",
        {"objective": "multiclassova", "is_unbalance": True, **CLASSES},
    ),
    "drawn features": (
        "regression",
        {"feature_fraction": 0.5, "feature_fraction_bynode": 0.7, "extra_trees": True},
    ),
    "constraints": (
        "regression",
        {
            "interaction_constraints": [[0, 1, 4, 20, 71], [2, 3, 5, 6, 40]],
            "monotone_constraints": [0, 0, 1, -1, 0, 0, 1] + [0] * 70,
            "max_depth": 4,
            "path_smooth": 3,
        },
    ),
    "small pool": ("regression", {"histogram_pool_size": 5, "num_leaves": 63, "max_bin": 700}),
    "quantile": ("regression", {"objective": "quantile", "alpha": 0.8, **BAGGING}),
    "median of roots": ("regression", {"objective": "l1", "reg_sqrt": True, "weighted": False}),
    "mape": ("regression", {"objective": "mape"}),
    "poisson": ("positive", {"objective": "poisson"}),
    "quantized": ("binary", {"objective": "binary", "use_quantized_grad": True, **BAGGING}),
    "renewed leaves": (
        "multiclass",
        {"objective": "multiclass", "use_quantized_grad": True, "quant_train_renew_leaf": True}
        | CLASSES,
    ),
    "no split": ("regression", {"min_gain_to_split": 1e9}),
    "lambdarank": ("ranking", {"objective": "lambdarank", **BAGGING}),
    "xendcg": ("ranking", {"objective": "rank_xendcg"}),
}


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("case", CASES)
def test_workers_grow_the_trees_of_one_and_reach_its_scores(case, split):
    task, params = CASES[case]
    data, held_out = table(task).by_label().widened(), table(task, 500, seed=1).widened()
    (alone,) = boosters(WorkerGroup(1), data, 6, split, validation=held_out, **params)
    for size in (2, 3, 5):
        for worker in boosters(WorkerGroup(size), data, 6, split, validation=held_out, **params):
            assert tree_text(worker) == tree_text(alone)
            assert np.array_equal(training_scores(worker, 1), training_scores(alone, 1))


@pytest.mark.parametrize("weights", [None, "whole", "fractional"])
@pytest.mark.parametrize("alpha", [0.01, 0.5, 0.9])
def test_quantiles_over_workers_are_those_of_the_cpu_learner(alpha, weights):
    data = table("regression").by_label()
    data.y = data.y.round(1)  # Ties are where the definitions of a quantile differ.
    if weights == "whole":
        data.columns["weight"] = data.columns["weight"].round()
    params = {"objective": "quantile", "alpha": alpha, "num_leaves": 4, "learning_rate": 1}
    params |= {"weighted": weights is not None, "force_row_wise": True}
    ours = boosters(WorkerGroup(3), data, 1, "rows", **params)[0].predict(data.x)
    np.testing.assert_allclose(ours, train(data, 1, "cpu", **params).predict(data.x), atol=1e-9)


@pytest.mark.parametrize("split", ["rows", "columns"])
@pytest.mark.parametrize("fail_at", [1, 2, 3, 5, 8, 11, 12, 13, 14, 40])
def test_a_failed_exchange_ends_every_worker_with_an_error(split, fail_at):
    with pytest.raises(lightgbm.basic.LightGBMError, match="exchange with the other workers"):
        boosters(WorkerGroup(3, fail_at), table("binary"), 6, split, objective="binary")


@pytest.fixture
def worker():
    with Worker() as handle:
        yield handle


@pytest.mark.parametrize("case", CASES)
def test_a_fit_resumed_from_a_journal_has_the_bits_of_an_undisturbed_one(worker, case):
    task, params = CASES[case]
    data = table(task).widened()
    undisturbed = tree_text(train(data, 8, **params))
    worker.start_journal()
    train(data, 5, **params)
    worker.start_journal(worker.journal())
    assert tree_text(train(data, 8, **params)) == undisturbed


def test_a_resumed_fit_takes_its_first_trees_from_the_journal(worker):
    data = table("regression")
    worker.start_journal()
    stumps = train(data, 2, num_leaves=2)
    worker.start_journal(worker.journal())
    resumed = train(data, 3, num_leaves=8)
    assert [tree["num_leaves"] for tree in resumed.dump_model()["tree_info"]] == [2, 2, 8]
    assert np.array_equal(resumed.predict(data.x, num_iteration=2), stumps.predict(data.x))


@pytest.mark.parametrize("at", [0, 2, 3, 4])
@pytest.mark.parametrize("number", [-1, 1e9, np.nan])
def test_a_journal_that_points_outside_the_data_is_an_error(worker, at, number):
    data = table("regression")
    worker.start_journal()
    train(data, 1)
    damaged = worker.journal()
    damaged[at] = number
    worker.start_journal(damaged)
    dataset = plain_dataset(data, categorical_feature=CATEGORICAL)
    with pytest.raises(lightgbm.basic.LightGBMError, match="checkpoint does not fit"):
        lightgbm.train({"device_type": "cuda", "verbosity": -1}, dataset, 1)
