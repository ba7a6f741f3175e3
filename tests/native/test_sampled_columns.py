"""A tree of few features builds its histograms from a compact copy of them."""

import numpy as np
import pytest

from learning import count_equal_splits, nodes, structures, train, tree_text
from native_workers import WorkerGroup, boosters
from support import Table

CATEGORICAL = [4, 5, 100, 101]


@pytest.fixture(scope="module")
def wide():
    """Features of 2 to 900 bins, in several groups, with NaNs."""
    rng = np.random.default_rng(0)
    levels = rng.choice([2, 9, 250], 120)
    levels[[5, 60, 100]] = 900
    x = rng.integers(0, levels, (6001, 120)).astype(float)
    y = np.sin(x * 1.3) @ rng.normal(size=120)
    x[rng.random(x.shape) < 0.03] = np.nan
    return Table(x, y, {"weight": rng.uniform(0.5, 2, len(y))})


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("share", [0.02, 0.1, 0.4])
def test_the_tree_is_the_cpus_on_the_features_that_it_used(wide, share, seed):
    params = {"categorical": CATEGORICAL, "max_bin": 1000, "cat_smooth": 2, "num_leaves": 12}
    ours = train(wide, 1, feature_fraction=share, feature_fraction_seed=seed, **params)
    (tree,) = structures(ours)
    used = sorted({node["split_feature"] for node in nodes(tree) if "split_feature" in node})
    assert len(used) <= round(share * 120)
    theirs = train(wide, 1, "cpu", interaction_constraints=[used], **params)
    assert count_equal_splits(ours, theirs) == ours.feature_importance().sum() > 0


@pytest.mark.parametrize("split", ["rows", "columns"])
def test_several_workers_grow_the_trees_of_one(wide, split):
    params = {"feature_fraction": 0.03, "bagging_fraction": 0.7, "bagging_freq": 1}
    (alone,) = boosters(WorkerGroup(1), wide, 12, "rows", **params)
    assert tree_text(boosters(WorkerGroup(3), wide, 12, split, **params)[0]) == tree_text(alone)
