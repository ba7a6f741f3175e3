"""Inputs with which LightGBM by itself ends the process, or takes all of the machine's memory."""

import pytest
from pyspark.ml.linalg import SparseVector

from hard.ways import INT_MAX, WAYS, assert_predicts_as, assert_refused, plain, small, stage_of


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"numThreads": INT_MAX}, ["numThreads", INT_MAX]),
        ({"passThroughArgs": "n_jobs=100000"}, ["n_jobs", 100_000]),
        ({"passThroughArgs": f"num_class={INT_MAX}"}, ["num_class", INT_MAX]),
        ({"passThroughArgs": "num_class=1000000"}, ["num_class", 1_000_000]),
    ],
)
def test_absurd_counts_of_threads_and_classes_are_refused(spark, params, words):
    frame = small("multiclass").frame(spark)
    assert_refused(lambda: stage_of("multiclass", **params).fit(frame), *words)


def test_ids_as_labels_are_refused_whatever_max_num_classes_allows(spark, fit):
    data = small("multiclass")
    data.y[0] = 2e9
    assert_refused(lambda: fit("multiclass", data.frame(spark), maxNumClasses=INT_MAX), "classes")


@pytest.mark.parametrize("most", [600_000_000, INT_MAX])
def test_a_max_cat_threshold_above_any_count_of_categories_is_no_limit(spark, fit, most):
    """Workers size their messages by it, in 32 bits."""
    data = small("regression")
    expected = plain("regression", data, [2], max_cat_to_onehot=8)
    params = {"categoricalSlotIndexes": [2], "maxCatToOnehot": 8, "maxCatThreshold": most}
    assert_predicts_as(fit("regression", data.frame(spark), ("cpu", 2), **params), expected, data.x)


def uncoded(data):
    """Params that go on from a plain model, whose trees have ids that are too large to recode."""
    data.x[:, 2] += 2**20
    old = plain("regression", data, [2], max_cat_to_onehot=8)
    data.x[:, 2] -= 2**20
    names = {"slotNames": ["a", "b", "shop"], "categoricalSlotNames": ["shop"]}
    return {"modelString": old.model_to_string(), "maxCatToOnehot": 8, **names}


def test_ids_that_cannot_be_coded_are_refused(spark, fit):
    """A split has a bit for every number up to its largest code."""
    data = small("regression")
    params = uncoded(data)
    data.x[:, 2] += 2_100_000_000
    frame = data.frame(spark)
    for way in WAYS[::2]:
        assert_refused(lambda way=way: fit("regression", frame, way, **params), "shop")


def test_a_model_that_large_codes_blow_up_is_refused_as_it_grows(spark, fit):
    data = small("regression")
    params = uncoded(data) | {"numIterations": 10_000, "learningRate": 0.001}
    data.x[:, 2] += 130_000_000
    data.x[:, :2] = 0
    frame = data.frame(spark)
    assert_refused(lambda: fit("regression", frame, **params), "shop", "the model has", 130_000_003)


def test_a_small_model_of_wide_rows_with_a_large_code_is_not_taken_for_a_large_one(spark, fit):
    data = small("regression")
    data.x[data.x[:, 2] == 3, 2] = 1_000_000
    frame = data.frame(spark, lambda row: SparseVector(100_000, range(3), row))
    model = fit("regression", frame, categoricalSlotIndexes=[2], numIterations=170, numLeaves=2)
    assert model.getBoosterNumTotalIterations() == 170


def test_a_model_string_with_an_empty_objective_is_trained_on_like_one_with_none(spark, fit):
    data = small("regression")
    old = plain("regression", data)
    text = old.model_to_string().replace("objective=regression", "objective=")
    model = fit("regression", data.frame(spark), modelString=text)
    assert_predicts_as(model, plain("regression", data, old=old), data.x)


def test_a_width_that_the_heap_cannot_hold_is_refused_and_a_million_features_train(spark, fit):
    data = small("regression")
    frame = data.frame(spark, lambda row: SparseVector(2**24, range(3), row))
    assert_refused(lambda: fit("regression", frame), 2**24, "spark.driver.memory")
    model = fit("regression", data.frame(spark, lambda row: SparseVector(2**20, range(3), row)))
    expected = plain("regression", data).predict(data.x)[0]
    assert model.predict(SparseVector(2**20, range(3), data.x[0])) == pytest.approx(expected)
