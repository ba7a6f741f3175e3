"""A tree of few features builds its histograms from a compact copy of them."""

import lightgbm
import numpy as np
import pytest

from learning import count_equal_splits, nodes, structures, train, training_scores, tree_text
from native_workers import WorkerGroup, boosters
from support import Table, plain_dataset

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


def test_the_bins_are_rearranged_when_the_share_changes_during_training(wide):
    shares = [0.1, 1, 0.3, 0.3, 1]
    booster = lightgbm.train(
        {"device_type": "cuda", "verbosity": -1, "enable_bundle": False, "max_bin": 1000},
        plain_dataset(wide, categorical_feature=CATEGORICAL),
        len(shares),
        callbacks=[lightgbm.reset_parameter(feature_fraction=shares)],
        keep_training_booster=True,
    )
    np.testing.assert_allclose(training_scores(booster), booster.predict(wide.x), atol=1e-12)
    reached = booster.predict(wide.x, pred_leaf=True).T
    for tree, leaves in zip(structures(booster), reached, strict=True):
        counts = [node["leaf_count"] for node in nodes(tree) if "leaf_index" in node]
        assert sorted(counts) == sorted(np.bincount(leaves))


@pytest.mark.parametrize("share", [0.1, 1])
def test_classes_that_grow_at_once_get_the_trees_of_one_thread(wide, share):
    data = Table(wide.x, np.digitize(wide.y, np.quantile(wide.y, [0.2, 0.4, 0.6, 0.8])))
    params = {"objective": "multiclass", "num_class": 5, "feature_fraction": share}
    texts = {tree_text(train(data, 3, num_threads=threads, **params)) for threads in (1, 3, 8)}
    assert len(texts) == 1
