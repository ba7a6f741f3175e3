"""Where the trees cannot be the CPU's, because of chance or of rounding, they are as good."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

from learning import mean_squared_error, structures, train, tree_text
from native_workers import Worker
from support import Table, table

BAGGING = {"bagging_fraction": 0.4, "bagging_freq": 1}


@pytest.mark.parametrize(
    "option",
    [
        BAGGING,
        {"bagging_fraction": 0.3, "bagging_freq": 4},
        {"pos_bagging_fraction": 0.2, "neg_bagging_fraction": 0.7, "bagging_freq": 1},
        {"data_sample_strategy": "goss", "top_rate": 0.1, "other_rate": 0.1},
        {"feature_fraction": 0.4},
        # Not 0.3: the CPU draws two of seven unevenly. The next test has that share.
        {"feature_fraction_bynode": 0.5},
        {
            "feature_fraction": 0.7,
            "feature_fraction_bynode": 0.5,
            "interaction_constraints": [[0, 1, 4], [2, 3, 5, 6]],
        },
        {"extra_trees": True},
        {"extra_trees": True, "max_cat_to_onehot": 64},
        {"use_quantized_grad": True},
        {"use_quantized_grad": True, "num_grad_quant_bins": 16, "quant_train_renew_leaf": True},
        {"boosting": "dart", "drop_rate": 0.3},
        {"boosting": "rf", **BAGGING},
    ],
    ids=str,
)
def test_mean_loss_over_seeds_is_within_three_standard_errors(option):
    data, unseen = table("binary", 4000), table("binary", 10_000, seed=1)
    params = {"objective": "binary", "learning_rate": 0.25, "num_leaves": 15, **option}

    def losses(device):
        models = [train(data, 20, device, seed=seed, **params) for seed in range(20)]
        return np.array([log_loss(unseen.y, model.predict(unseen.x)) for model in models])

    ours, theirs = losses("cuda"), losses("cpu")
    assert len(set(ours)) > 10
    assert abs(ours.mean() - theirs.mean()) < 3 * np.sqrt(
        (ours.var(ddof=1) + theirs.var(ddof=1)) / 20
    )
    # Chance must not be so wild that anything would pass.
    assert ours.std() < 2.5 * theirs.std()


def test_features_of_pure_noise_are_drawn_evenly_by_node():
    rng = np.random.default_rng(0)
    noise = Table(rng.normal(size=(4000, 7)), rng.normal(size=4000))
    splits = train(noise, 200, categorical=[], feature_fraction_bynode=0.3).feature_importance()
    assert splits == pytest.approx([6000 / 7] * 7, rel=0.2)


def test_bags_have_their_share_of_the_rows_and_last_for_their_rounds():
    data = table("regression", 20_000)
    booster = train(data, 6, bagging_fraction=0.3, bagging_freq=3)
    rows = [tree["internal_count"] for tree in structures(booster)]
    assert rows == [rows[0]] * 3 + [rows[3]] * 3
    assert rows[0] != rows[3]
    assert rows == pytest.approx([6000] * 6, abs=250)


def test_goss_keeps_the_top_rows_and_weighs_the_others_up():
    data = table("regression", 20_000)
    params = {"data_sample_strategy": "goss", "top_rate": 0.2, "other_rate": 0.1}
    first, _, third = structures(train(data, 3, weighted=False, learning_rate=0.5, **params))
    assert first["internal_count"] == 20_000
    drawn = (third["internal_weight"] - third["internal_count"]) / 7  # Each weighs 0.8 / 0.1.
    assert drawn == pytest.approx(2000, abs=150)
    assert third["internal_count"] - drawn in (4000, 4001)  # Two rows may tie for the last place.


@pytest.mark.parametrize("least_rows", [1, 20])
def test_one_label_a_billion_times_the_rest(least_rows):
    data, unseen = table("regression", 20_000), table("regression", 20_000, seed=1)
    data.y[7] = 1e9
    models = [train(data, 300, device, min_data_in_leaf=least_rows) for device in ("cuda", "cpu")]
    ours, theirs = (mean_squared_error(model, data) for model in models)
    assert ours == pytest.approx(theirs, rel=0.005)
    # Many splits set the outlier apart with equal gain, and the mean over unseen rows would only
    # count how many of them, 1 or 3, the chosen ones happen to take along.
    ours, theirs = (np.median(np.abs(model.predict(unseen.x) - unseen.y)) for model in models)
    assert ours == pytest.approx(theirs, rel=0.005)


@pytest.mark.parametrize("task", ["regression", "binary"])
def test_weights_from_a_millionth_to_a_million(task):
    data, unseen = table(task, 20_000), table(task, 20_000, seed=1)
    data.columns["weight"] = 10 ** np.random.default_rng(0).uniform(-6, 6, 20_000)
    ours, theirs = (
        mean_squared_error(train(data, 60, device, objective=task), unseen)
        for device in ("cuda", "cpu")
    )
    assert ours == pytest.approx(theirs, rel=0.005)


def test_separable_data_after_a_thousand_rounds():
    x = np.random.default_rng(0).integers(0, 20, (12_000, 3)).astype(float)
    y = (x[:, 0] + x[:, 1] > 19).astype(float)
    data = Table(x[:6000], y[:6000])
    ours, theirs = (
        train(data, 1000, device, categorical=[], objective="binary").predict(x[6000:])
        for device in ("cuda", "cpu")
    )
    assert np.array_equal(ours > 0.5, y[6000:])
    assert log_loss(y[6000:], ours) == pytest.approx(log_loss(y[6000:], theirs), abs=1e-6)


@pytest.mark.parametrize("width", [1, 2, 7, 32, 50])
def test_no_wave_width_pool_size_or_thread_count_changes_a_bit(width):
    data = table("binary", 6000)
    params = {"objective": "binary", "num_leaves": 90, "min_data_in_leaf": 5, "extra_trees": True}
    params |= {**BAGGING, "feature_fraction_bynode": 0.8, "max_bin": 400}
    expected = tree_text(train(data, 8, num_threads=1, **params))
    with Worker() as worker:
        worker.set_wave_width(width)
        for megabytes in (-1, 0.001, 0.5):
            booster = train(data, 8, histogram_pool_size=megabytes, num_threads=3, **params)
            assert tree_text(booster) == expected
