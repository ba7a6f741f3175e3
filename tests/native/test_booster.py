"""The library as a drop-in: scores, counts, the rest of the Booster's calls, and its errors."""

import json
import shutil
from pathlib import Path

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_matrix

from learning import count_equal_splits, nodes, structures, train, training_scores, tree_text
from support import CATEGORICAL, CHECKOUT, Table, plain_dataset, printed, run_python, table

CUDA = {"device_type": "cuda", "enable_bundle": False, "verbosity": -1}
BAGGING = {"bagging_fraction": 0.5, "bagging_freq": 1}


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("regression", BAGGING),
        ("regression", {"objective": "l1", "zero_as_missing": True, **BAGGING}),
        ("regression", {"boosting": "rf", **BAGGING}),
        ("regression", {"boosting": "rf", "feature_fraction": 0.1, "min_gain_to_split": 500}),
        ("regression", {"boosting": "dart", "drop_rate": 0.5, **BAGGING}),
        ("binary", {"objective": "binary", "data_sample_strategy": "goss", "learning_rate": 0.5}),
        ("multiclass", {"objective": "multiclass", "num_class": 4, "max_bin": 700, **BAGGING}),
    ],
    ids=str,
)
def test_scores_of_out_of_bag_validation_and_nan_rows_are_the_models_predictions(task, params):
    data, held_out = table(task), table(task, 1000, seed=1)
    training = plain_dataset(data, categorical_feature=CATEGORICAL)
    booster = lightgbm.train(
        {**CUDA, **params},
        training,
        12,
        valid_sets=[plain_dataset(held_out, reference=training)],
        keep_training_booster=True,
    )
    saved = lightgbm.Booster(model_str=booster.model_to_string())
    assert_allclose(training_scores(booster, 1), saved.predict(held_out.x), rtol=0, atol=1e-12)
    booster.reset_parameter({"skip_drop": 1})  # Or DART drops trees for the next round.
    assert_allclose(training_scores(booster), saved.predict(data.x), rtol=0, atol=1e-12)


def test_leaf_counts_are_true_counts_where_hessians_would_mislead():
    data = table("binary")
    data.columns["weight"] **= 4
    booster = train(data, 5, objective="binary")
    leaves = booster.predict(data.x, pred_leaf=True)
    for tree, reached in zip(structures(booster), leaves.T, strict=True):
        counts = {
            node["leaf_index"]: node["leaf_count"] for node in nodes(tree) if "leaf_index" in node
        }
        assert counts == dict(enumerate(np.bincount(reached)))
    bias = booster.predict(data.x[:1], pred_contrib=True)[0, -1]
    assert bias == pytest.approx(booster.predict(data.x, raw_score=True).mean())


def test_initial_scores_a_schedule_and_a_warm_start_act_as_on_the_cpu():
    data = table("regression")

    def fit(device):
        params = {**CUDA, "device_type": device, "num_leaves": 8}
        schedule = lightgbm.reset_parameter(learning_rate=[0.5, 0.2, 0.1], lambda_l2=[0, 90, 90])
        first = lightgbm.train(
            params, plain_dataset(data, True, init_score=data.x[:, 1]), 3, callbacks=[schedule]
        )
        return lightgbm.train(params, plain_dataset(data, True), 2, init_model=first)

    assert count_equal_splits(fit("cuda"), fit("cpu")) == 5 * 7


def test_a_round_that_is_rolled_back_comes_again():
    booster = train(table("regression"), 3, **BAGGING)
    before = booster.predict(table("regression").x)
    booster.rollback_one_iter().update()
    assert_allclose(booster.predict(table("regression").x), before, rtol=0, atol=1e-6)


def test_sparse_and_bundled_input_gives_the_trees_of_dense_input():
    rng = np.random.default_rng(0)
    x = np.eye(50)[rng.integers(0, 50, 4000)] * rng.integers(1, 4, (4000, 1))
    y = x @ rng.normal(size=50) + rng.normal(size=4000)
    dense = train(Table(x, y), 5, categorical=[])
    assert tree_text(
        train(Table(csr_matrix(x), y), 5, categorical=[], enable_bundle=True)
    ) == tree_text(dense)


@pytest.mark.parametrize("rows", [1, 50])
def test_data_that_cannot_be_split_gives_its_mean(rows):
    data = Table(np.ones((rows, 2)), np.arange(rows) + 1.0)
    assert train(data, 3, categorical=[]).predict(data.x[:1])[0] == pytest.approx(data.y.mean())


def test_a_bag_without_rows_grows_no_tree():
    booster = train(table("regression", 100), 3, bagging_fraction=1e-9, bagging_freq=1)
    assert booster.feature_importance().sum() == 0


def parameter_classes():
    lines = (CHECKOUT / "scala/src/main/resources/lightgbm_spark/parameters.txt").read_text()
    return {row[0]: row[3] for row in map(str.split, lines.splitlines()) if row[0] != "#"}


def test_every_parameter_of_lightgbm_is_honoured_refused_or_without_bearing():
    classes = parameter_classes()
    for key in lightgbm.basic._ConfigAliases._get_all_param_aliases():
        assert classes[key] in ("honoured", "no-bearing") or classes[key].startswith("only="), key


# LightGBM settles these before it calls any learner: it takes the CPU for linear trees, and
# the serial learner where there is no network. A fit on Spark refuses them.
SETTLED_EARLIER = {"linear_tree", "tree_learner", "num_machines"}
OTHER_VALUES = {
    "monotone_constraints_method": "advanced",
    "cegb_penalty_feature_lazy": [1] * 7,
    "cegb_penalty_feature_coupled": [1] * 7,
}


@pytest.mark.parametrize(
    "key",
    [
        k
        for k, kind in parameter_classes().items()
        if kind.startswith("only=") and k not in SETTLED_EARLIER
    ],
)
def test_a_refused_parameter_is_named(key):
    usual = parameter_classes()[key].removeprefix("only=")
    value = OTHER_VALUES.get(key, not json.loads(usual) if usual in ("true", "false") else 2)
    with pytest.raises(lightgbm.basic.LightGBMError, match=f"does not support {key}\\."):
        train(table("regression", 200), 1, **{key: value})


def test_a_gradient_that_is_not_finite_is_an_error_and_the_next_fit_works():
    data = table("regression", 500)
    with pytest.raises(lightgbm.basic.LightGBMError, match="not finite"):
        train(data, 1, objective=lambda scores, _: (scores + np.nan, scores + 1))
    assert train(data, 2).num_trees() == 2


def test_a_booster_whose_round_failed_halfway_trains_no_further():
    data = table("multiclass", 500)
    booster = lightgbm.Booster({**CUDA, "objective": "none", "num_class": 4}, plain_dataset(data))
    gradients = np.random.default_rng(0).normal(size=(500, 4))
    with pytest.raises(lightgbm.basic.LightGBMError, match="not finite"):
        booster.update(fobj=lambda *_: (gradients * [1, np.nan, 1, 1], gradients**0))
    with pytest.raises(lightgbm.basic.LightGBMError, match="after it has failed"):
        booster.update(fobj=lambda *_: (gradients, gradients**0))


def test_a_new_training_dataset_is_refused_and_the_model_still_predicts():
    data = table("binary", 500)
    booster = train(data, 2, objective="binary").reset_parameter({"objective": "binary"})
    before = booster.predict(data.x)
    with pytest.raises(lightgbm.basic.LightGBMError, match="change of the training Dataset"):
        booster.update(plain_dataset(table("binary", 900, seed=1), reference=booster.train_set))
    assert_allclose(booster.predict(data.x), before, rtol=0, atol=0)


@pytest.mark.parametrize("reset", [{"sigmoid": 2}, {"sigmoid": 2, "objective": "binary"}], ids=str)
def test_a_reset_reaches_the_objective_just_when_it_does_on_the_cpu(reset):
    ours, theirs = (
        train(table("binary"), 1, device, objective="binary", num_leaves=5)
        for device in ("cuda", "cpu")
    )
    for booster in (ours, theirs):
        booster.reset_parameter(reset).update()
    assert count_equal_splits(ours, theirs) == 8


def test_bagging_cannot_be_added_to_goss_during_training():
    booster = train(table("regression", 500), 1, data_sample_strategy="goss")
    with pytest.raises(lightgbm.basic.LightGBMError, match="no bagging_fraction"):
        booster.reset_parameter(BAGGING)


def test_it_replaces_the_file_in_lightgbms_package(cuda_library, tmp_path):
    package = shutil.copytree(Path(lightgbm.__file__).parent, tmp_path / "lightgbm")
    shutil.copy(cuda_library, package / "lib" / "lib_lightgbm.so")
    program = """
        import lightgbm, numpy as np
        x = np.random.default_rng(0).normal(size=(2000, 3))
        model = lightgbm.LGBMClassifier(device="cuda", verbose=-1).fit(x, x[:, 0] > x[:, 1])
        model.booster_.save_model("model.txt")
        right = (lightgbm.Booster(model_file="model.txt").predict(x) > 0.5) == (x[:, 0] > x[:, 1])
        print("accuracy:", right.mean())
    """
    assert float(printed(run_python(tmp_path, program), "accuracy")) > 0.99
