"""Validation rows, metrics and early stopping decide as in plain LightGBM."""

import lightgbm
import pytest
from numpy.testing import assert_allclose

from lightgbm_spark import LightGBMClassifier, LightGBMRanker
from support import CATEGORICAL, outputs, plain_dataset, table

COMMON = {
    "validationIndicatorCol": "held_out",
    "weightCol": "weight",
    "categoricalSlotIndexes": CATEGORICAL,
    "learningRate": 0.4,
}


def plain_fit(data, rounds, **params):
    held_out = data.columns["held_out"]
    training = plain_dataset(data.take(~held_out), True, categorical_feature=CATEGORICAL)
    validation = plain_dataset(data.take(held_out), True, reference=training)
    history = {}
    booster = lightgbm.train(
        {"objective": "binary", "learning_rate": 0.4, "verbosity": -1, **params},
        training,
        rounds,
        valid_sets=[training, validation],
        valid_names=["training", "validation"],
        callbacks=[lightgbm.record_evaluation(history)],
    )
    return booster, history


@pytest.fixture(scope="module")
def binary(spark):
    data = table("binary")
    return data, data.frame(spark)


@pytest.mark.parametrize(
    ("rounds", "ours", "theirs"),
    [
        (200, {}, {}),
        (200, {"improvementTolerance": 0.02}, {"early_stopping_min_delta": 0.02}),
        (200, {"metric": "average_precision"}, {"metric": "average_precision"}),
        (200, {"metric": "auc, binary_error"}, {"metric": "auc,binary_error"}),
        (
            200,
            {"metric": "auc,binary_error", "passThroughArgs": "first_metric_only=true"},
            {"metric": "auc,binary_error", "first_metric_only": True},
        ),
        (
            12,
            {"earlyStoppingRound": 50, "learningRate": 1},
            {"early_stopping_round": 50, "learning_rate": 1},
        ),
    ],
)
def test_early_stopping_keeps_the_best_iteration(binary, rounds, ours, theirs):
    data, frame = binary
    plain, history = plain_fit(data, rounds, **{"early_stopping_round": 5, **theirs})
    assert 0 < plain.best_iteration < rounds

    params = {**COMMON, "numIterations": rounds, "earlyStoppingRound": 5, **ours}
    model = LightGBMClassifier(**params).fit(frame)
    report = model.getTrainingReport()
    assert report.bestIteration == plain.best_iteration
    assert_allclose(outputs(model, frame), plain.predict(data.x), rtol=0, atol=1e-6)
    assert [series.metric for series in report.history] == list(history["validation"])
    for series in report.history:
        assert_allclose(series.values, history["validation"][series.metric])


def test_without_early_stopping_every_round_is_kept_and_measured(spark):
    data = table("ranking")
    _, history = plain_fit(data, 30, objective="lambdarank", eval_at=[2, 7])
    ranker = LightGBMRanker(groupCol="query", maxPosition=30, evalAt=[2, 7], **COMMON)
    model = ranker.setNumIterations(30).setIsProvideTrainingMetric(True).fit(data.frame(spark))

    report = model.getTrainingReport()
    assert report.bestIteration is None
    assert lightgbm.Booster(model_str=model.getNativeModel()).num_trees() == 30
    assert [(series.dataSet, series.metric) for series in report.history] == [
        (data_set, metric) for data_set in history for metric in history[data_set]
    ]
    for series in report.history:
        assert_allclose(series.values, history[series.dataSet][series.metric])


def test_without_validation_rows_a_metric_is_measured_once_on_the_training_rows(binary):
    data, frame = binary
    _, history = plain_fit(data, 5, metric="auc")
    classifier = LightGBMClassifier(**{**COMMON, "validationIndicatorCol": None}, metric="auc")
    model = classifier.setNumIterations(5).fit(frame.where("NOT held_out"))

    (series,) = model.getTrainingReport().history
    assert series.dataSet == "training"
    assert series.values == pytest.approx(history["training"]["auc"][-1:])
