"""SHAP values by name, their interactions and their summaries."""

import itertools
import math

import lightgbm
import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

from hard.ways import QuickTable, assert_refused
from lightgbm_spark import (
    LightGBMClassificationModel,
    LightGBMClassifier,
    LightGBMRegressionModel,
    LightGBMRegressor,
)
from support import CATEGORICAL, column, plain_model, table

NAMES = ["a b", "x.y", "größe", "expected_value", "kind", "shop", "n"]


@pytest.fixture(scope="module", params=["binary", "multiclass"])
def explained(request, spark):
    """A model, some rows, and LightGBM's SHAP values by row, class and feature."""
    stage = LightGBMClassifier(objective=request.param, numIterations=4, slotNames=NAMES)
    model = stage.setCategoricalSlotIndexes(CATEGORICAL).fit(table(request.param).frame(spark))
    rows = table(request.param, 50, seed=1)
    shap = lightgbm.Booster(model_str=model.getNativeModel()).predict(rows.x, pred_contrib=True)
    return model, rows, rows.frame(spark), shap.reshape(50, -1, 8)


def expectation(node, row, known):
    """A tree's mean output when only the features in `known` follow the row."""
    if "leaf_value" in node:
        return node["leaf_value"]
    children = node["left_child"], node["right_child"]
    if node["split_feature"] in known:
        return expectation(
            children[int(row[node["split_feature"]] > node["threshold"])], row, known
        )
    counts = [child.get("internal_count", child.get("leaf_count")) for child in children]
    return np.average([expectation(child, row, known) for child in children], weights=counts)


def interaction(value, width, i, j):
    """Half of the Shapley interaction index, by its definition."""
    others = set(range(width)) - {i, j}
    return sum(
        (value({*known, i, j}) - value({*known, i}) - value({*known, j}) + value({*known}))
        / (2 * (width - 1) * math.comb(width - 2, size))
        for size in range(width - 1)
        for known in itertools.combinations(others, size)
    )


def chain(features, values):
    """A tree whose every node has a leaf on its left and the next node on its right."""
    nodes = len(features)
    rows = np.random.default_rng(0).integers(0, 4, nodes + 1) + (np.arange(nodes + 1) == nodes)
    fields = {
        "split_feature": features,
        "split_gain": [1] * nodes,
        "threshold": [0.5] * nodes,
        "decision_type": [2] * nodes,
        "left_child": ~np.arange(nodes),
        "right_child": [*range(1, nodes), ~nodes],
        "leaf_value": values,
        "leaf_count": rows + 1,
        "internal_count": np.cumsum(rows[::-1] + 1)[::-1][:nodes],
    }
    width = max(features) + 1
    lines = [
        "tree\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\nobjective=regression",
        f"max_feature_idx={width - 1}\nfeature_infos={' '.join(['[0:1]'] * width)}",
        f"feature_names={' '.join(f'f{at}' for at in range(width))}",
        f"\nTree=0\nnum_leaves={nodes + 1}\nnum_cat=0",
        *(f"{key}={' '.join(map(str, own))}" for key, own in fields.items()),
        "\n\nend of trees\n",
    ]
    return "\n".join(lines), fields["leaf_count"]


@pytest.mark.every_spark
def test_values_by_name_are_lightgbms(explained):
    model, _, frame, shap = explained
    named = model.copy().setShapByNameCol("why")
    scored = named.transform(frame)
    assert_allclose(column(scored, "why").reshape(shap.shape), shap, atol=1e-12)
    kind = scored.schema["why"].dataType
    assert getattr(kind, "elementType", kind).names == [*NAMES, "expected_value_1"]
    assert_refused(lambda: named.setShapByNameCol("LABEL").transform(frame), "already exists")


@pytest.mark.every_spark
def test_interactions_are_symmetric_and_add_up_to_lightgbms_values(explained):
    model, _, frame, shap = explained
    scored = model.copy().setShapInteractionsCol("pairs").transform(frame)
    pairs = column(scored, "pairs")
    assert pairs.shape == ((50, 8, 8) if shap.shape[1] == 1 else (50, 4, 8, 8))
    assert_allclose(pairs, pairs.swapaxes(-1, -2), atol=1e-14)
    assert_allclose(pairs.sum(axis=-1).reshape(shap.shape), shap, atol=1e-12)


def test_interactions_follow_their_definition(spark):
    data = table("regression", nans=False)
    data.x = data.x[:, [0, 1, 2, 4, 6]]
    booster = plain_model(data, 2, categorical=[], num_leaves=40)
    model = LightGBMRegressionModel.loadNativeModelFromString(booster.model_to_string())
    frame = QuickTable(data.x[:3], data.y[:3]).frame(spark)
    pairs = column(model.setShapInteractionsCol("pairs").transform(frame), "pairs")
    roots = [tree["tree_structure"] for tree in booster.dump_model()["tree_info"]]
    for row, ours in zip(data.x, pairs, strict=False):

        def value(known, row=row):
            return sum(expectation(root, row, known) for root in roots)

        for i, j in itertools.combinations(range(5), 2):
            assert ours[i, j] == pytest.approx(interaction(value, 5, i, j), abs=1e-12)
    assert np.abs(pairs[:, 0, 1:5]).max() > 1e-3


def test_interactions_equal_those_of_the_shap_package(spark):
    from shap import TreeExplainer

    data = table("binary")
    booster = plain_model(data, 3, categorical=[], objective="binary")
    model = LightGBMClassificationModel.loadNativeModelFromString(booster.model_to_string())
    rows = QuickTable(data.x[:40], data.y[:40])
    pairs = column(model.setShapInteractionsCol("pairs").transform(rows.frame(spark)), "pairs")
    expected = TreeExplainer(booster).shap_interaction_values(rows.x)
    assert_allclose(pairs[..., :-1, :-1], expected, atol=1e-10)


def test_a_deep_tree_that_repeats_its_features_has_lightgbms_values(spark):
    rng = np.random.default_rng(0)
    text, _ = chain(rng.permutation(150) % 12, rng.normal(size=151))
    model = LightGBMRegressionModel.loadNativeModelFromString(text)
    x = (rng.random((10, 12)) < 0.85).astype(float)
    expected = lightgbm.Booster(model_str=text).predict(x, pred_contrib=True)
    assert_allclose([model.getFeatureShaps(row) for row in x], expected, atol=1e-11)


@pytest.mark.parametrize("depth", [63, 66, 400])
def test_a_path_of_very_many_features_keeps_its_precision(spark, depth):
    # LightGBM's own recurrence loses its digits here. A leaf's probability is a polynomial in how
    # likely a feature is known, so a rule with enough points integrates it exactly.
    text, rows = chain(range(depth), [0] * depth + [1])
    below = np.cumsum(rows[::-1])[::-1]
    covers, passes = below[1:] / below[:-1], np.arange(depth) % 50 != 7
    points, weights = np.polynomial.legendre.leggauss(depth)
    factors = covers + (points[:, None] + 1) / 2 * (passes - covers)
    expected = weights / 2 @ (factors.prod(axis=1)[:, None] / factors) * (passes - covers)
    model = LightGBMRegressionModel.loadNativeModelFromString(text)
    assert_allclose(model.getFeatureShaps(passes.astype(float))[:-1], expected, atol=1e-13)


def test_importances_are_the_mean_absolute_values(explained):
    model, _, frame, shap = explained
    expected = dict(zip(NAMES, np.abs(shap).mean(axis=0).sum(axis=0), strict=False))
    order = sorted(expected, key=lambda name: -expected[name])
    ours = model.getShapImportance(model.transform(frame))
    assert (list(ours.index), ours.to_dict()) == (order, pytest.approx(expected))
    in_scala = model._java_obj.getShapImportance(frame._jdf)
    pairs = [in_scala.apply(at) for at in range(in_scala.size())]
    assert [pair._1() for pair in pairs] == order
    assert {pair._1(): pair._2() for pair in pairs} == pytest.approx(expected)
    assert_refused(lambda: model.getShapImportance(frame.limit(0)), "at least one row")


def test_the_plot_shows_the_largest_values_in_the_colours_of_their_features(explained):
    model, rows, frame, shap = explained
    last = shap.shape[1] - 1
    ax = model.plotShap(frame, max_features=3, class_index=last)
    shown = np.argsort(-np.abs(shap[:, last, :7]).mean(axis=0))[:3][::-1]
    assert [label.get_text() for label in ax.get_yticklabels()] == [NAMES[at] for at in shown]
    for dots, feature in zip(ax.collections, shown, strict=True):
        assert_allclose(
            np.sort(dots.get_offsets()[:, 0]), np.sort(shap[:, last, feature]), atol=1e-12
        )
        grey = 50 if feature in CATEGORICAL else np.isnan(rows.x[:, feature]).sum()
        assert np.ma.count_masked(dots.get_array()) == grey
    pyplot.close(ax.figure)
    assert_refused(lambda: model.plotShap(frame, class_index=last + 1), "class_index")


def test_reordered_columns_keep_their_names(spark):
    frame = spark.range(500).selectExpr("id % 7 AS a", "string(id % 3) AS b", "id % 7 AS label")
    model = LightGBMRegressor(featuresCols=["a", "b"], numIterations=3).fit(frame)
    model.setParams(featuresCols=["b", "a"], shapByNameCol="why")
    row = model.transform(frame.where("a = 6")).first()
    assert (row.why.b, row.why.a + row.why.expected_value) == pytest.approx((0, row.prediction))


def test_repeated_names_get_fields_of_their_own(spark):
    frame = table("regression", 200).frame(spark)
    model = LightGBMRegressor(slotNames=["a", "A", "a_1", *"bbcd"], numIterations=1).fit(frame)
    fields = model.setShapByNameCol("why").transform(frame).select("why.*").columns
    assert fields == ["a", "A_2", "a_1", "b", "b_1", "c", "d", "expected_value"]


def test_too_many_interactions_are_refused_before_a_row_is_read(unreadable):
    text, _ = chain([2047], [0, 1])
    model = LightGBMRegressionModel.loadNativeModelFromString(text).setShapInteractionsCol("pairs")
    assert_refused(lambda: model.transform(unreadable), "shapInteractionsCol", "2048 features")
