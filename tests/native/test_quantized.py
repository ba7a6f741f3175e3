"""`use_quantized_grad` grows trees on gradients that are rounded to a few levels."""

import lightgbm
import numpy as np
import pytest

from learning import count_equal_splits, nodes, structures, train, tree_text
from support import Table, table

QUANTIZED = {"use_quantized_grad": True}


def as_rounded_by_hand(objective, levels):
    """The same gradients, rounded to the nearest level as LightGBM's manual describes."""

    def rounded(scores, dataset):
        def to_levels(values, top):
            unit = np.abs(values).max() / top
            return np.sign(values) * np.floor(np.abs(values) / unit + 0.5) * unit

        gradients, hessians = objective(scores, dataset)
        return to_levels(gradients, levels // 2), to_levels(hessians, levels)

    return rounded


def weighted_squares(scores, dataset):
    return (scores - dataset.get_label()) * dataset.get_weight(), dataset.get_weight()


@pytest.mark.parametrize("max_bin", [255, 2000])
@pytest.mark.parametrize("levels", [4, 7, 31, 100, 254])
def test_rounding_to_the_nearest_level_gives_the_cpus_splits_on_rounded_gradients(levels, max_bin):
    data = table("regression", 5000)
    params = {"boost_from_average": False, "max_bin": max_bin, "num_leaves": 12}
    ours = train(
        data, 2, num_grad_quant_bins=levels, stochastic_rounding=False, **QUANTIZED, **params
    )
    theirs = train(data, 2, "cpu", objective=as_rounded_by_hand(weighted_squares, levels), **params)
    assert count_equal_splits(ours, theirs) >= 11
    assert structures(ours) != structures(train(data, 2, **params))


def test_stochastic_rounding_keeps_the_mean_of_gradients_far_below_one_level():
    side = np.arange(200_000) % 2
    y = np.where(side, 0.1, -0.05)
    y[0] = 2  # So a level is 1.
    params = {"learning_rate": 1, "boost_from_average": False, "categorical": [], **QUANTIZED}
    data = Table(side[:, None], y)
    assert train(data, 1, **params).predict([[0], [1]]) == pytest.approx([-0.05, 0.1], abs=0.004)
    assert tree_text(train(data, 1, seed=1, **params)) != tree_text(train(data, 1, **params))


@pytest.mark.parametrize("params", [{"num_leaves": 40}, {"max_depth": 3}], ids=str)
@pytest.mark.parametrize("weighted", [False, True])
def test_renewed_leaves_have_the_values_of_the_exact_gradients(params, weighted):
    data = table("regression", 20_000)
    params = {"learning_rate": 1, "boost_from_average": False, "lambda_l2": 3, **params}
    booster = train(data, 1, weighted=weighted, quant_train_renew_leaf=True, **QUANTIZED, **params)
    leaves = booster.predict(data.x, pred_leaf=True).ravel()
    weights = data.columns["weight"] if weighted else np.ones(len(leaves))
    expected = np.bincount(leaves, weights * data.y) / (np.bincount(leaves, weights) + 3)
    np.testing.assert_allclose(booster.predict(data.x), expected[leaves], rtol=1e-5, atol=1e-6)


def test_renewed_leaves_keep_a_monotone_constraint():
    rng = np.random.default_rng(0)
    data = Table(rng.random((3000, 1)), rng.normal(size=3000))
    params = {"monotone_constraints": [1], "quant_train_renew_leaf": True, "categorical": []}
    curve = train(data, 20, **QUANTIZED, **params).predict(np.linspace(0, 1, 500)[:, None])
    assert np.diff(curve).min() >= 0 < np.ptp(curve)


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("task", ["regression", "binary"])
def test_the_deepest_leaves_have_their_true_counts(task, quantized):
    data = table(task, 5000)
    booster = train(
        data, 3, weighted=False, objective=task, max_depth=4, use_quantized_grad=quantized
    )
    reached = booster.predict(data.x, pred_leaf=True).T
    for tree, leaves in zip(structures(booster), reached, strict=True):
        counts = {n["leaf_index"]: n["leaf_count"] for n in nodes(tree) if "leaf_index" in n}
        assert counts == dict(enumerate(np.bincount(leaves)))


@pytest.mark.parametrize("levels", [1, 255])
def test_levels_that_do_not_fit_a_byte_are_refused(levels):
    with pytest.raises(lightgbm.basic.LightGBMError, match="num_grad_quant_bins must be from 2"):
        train(table("regression", 200), 1, num_grad_quant_bins=levels, **QUANTIZED)
