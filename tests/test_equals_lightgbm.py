"""With every row in the bin sample, a fit on the CPU gives plain LightGBM's model."""

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.sql.functions import expr

from hard.ways import small, stage_of
from lightgbm_spark import LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import (
    CATEGORICAL,
    Table,
    column,
    outputs,
    plain_dataset,
    plain_model,
    sparse,
    table,
    trees,
)

ROUNDS = 15
COMMON = {"numIterations": ROUNDS, "categoricalSlotIndexes": CATEGORICAL}


def assert_same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("task", "estimator", "ours", "theirs"),
    [
        ("binary", LightGBMClassifier, {}, {"objective": "binary"}),
        ("share", LightGBMClassifier, {"objective": "xentropy"}, {}),
        ("multiclass", LightGBMClassifier, {"objective": "multiclass"}, {"num_class": 4}),
        ("multiclass", LightGBMClassifier, {"objective": "ova"}, {"num_class": 4}),
        ("regression", LightGBMRegressor, {}, {"objective": "regression"}),
        *[
            ("regression", LightGBMRegressor, {"objective": o}, {})
            for o in ("mae", "huber", "fair")
        ],
        *[("positive", LightGBMRegressor, {"objective": o}, {}) for o in ("poisson", "gamma")],
        # With weights, LightGBM's own mape fails column-wise, which it picks by timing.
        ("positive", LightGBMRegressor, {"objective": "mape"}, {"force_row_wise": True}),
        ("share", LightGBMRegressor, {"objective": "cross_entropy_lambda"}, {}),
        ("regression", LightGBMRegressor, {"objective": "quantile", "alpha": 0.3}, {"alpha": 0.3}),
        ("regression", LightGBMRegressor, {"passThroughArgs": "reg_sqrt=true"}, {"reg_sqrt": True}),
        (
            "positive",
            LightGBMRegressor,
            {"objective": "tweedie", "tweedieVariancePower": 1.2},
            {"tweedie_variance_power": 1.2},
        ),
        (
            "ranking",
            LightGBMRanker,
            {"groupCol": "query"},
            {"objective": "lambdarank", "lambdarank_truncation_level": 20},
        ),
        (
            "ranking",
            LightGBMRanker,
            {"groupCol": "query", "maxPosition": 3, "labelGain": [0, 1, 2, 9]},
            {
                "objective": "lambdarank",
                "lambdarank_truncation_level": 3,
                "label_gain": [0, 1, 2, 9],
            },
        ),
        (
            "ranking",
            LightGBMRanker,
            {"groupCol": "query", "objective": "rank_xendcg", "objectiveSeed": 8},
            {"objective_seed": 8},
        ),
    ],
)
def test_predictions_with_nans_categories_and_weights(spark, task, estimator, ours, theirs):
    data, unseen = table(task), table(task, 500, seed=1)
    unseen.x[:4, 5] = [77, -3, 1e12, 2.5]
    unseen.x[:4, 1] = [np.nan, np.inf, -np.inf, -0.0]
    model = estimator(weightCol="weight", **COMMON, **ours).fit(data.frame(spark))
    params = {"objective": ours.get("objective", "regression"), **theirs}
    expected = plain_model(data, ROUNDS, weighted=True, **params).predict(unseen.x)

    assert_same(outputs(model, unseen.frame(spark)), expected)
    assert_same(lightgbm.Booster(model_str=model.getNativeModel()).predict(unseen.x), expected)


@pytest.fixture(scope="module")
def binary(spark):
    data = table("binary")
    return data, data.frame(spark)


BAGGING = {"baggingFraction": 0.6, "baggingFreq": 2}
PLAIN_BAGGING = {"bagging_fraction": 0.6, "bagging_freq": 2}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            {"passThroughArgs": " Extra_Trees = TRUE\n\tsigmoid=0.5  eta=0.2", "extraSeed": 2},
            {"extra_trees": True, "sigmoid": 0.5, "learning_rate": 0.2, "extra_seed": 2},
        ),
        (
            {"passThroughArgs": "interaction_constraints=[0, 1],[2,3,4,5,6] path_smooth=3"},
            {"interaction_constraints": [[0, 1], [2, 3, 4, 5, 6]], "path_smooth": 3},
        ),
    ],
    ids=lambda params: "-".join(params),
)
def test_pass_through_args_act_as_lightgbm_parameters(binary, ours, theirs):
    data, frame = binary
    expected = plain_model(data, ROUNDS, objective="binary", **theirs).predict(data.x)
    without = plain_model(data, ROUNDS, objective="binary").predict(data.x)
    assert np.abs(expected - without).max() > 1e-3

    assert_same(outputs(LightGBMClassifier(**COMMON, **ours).fit(frame), frame), expected)


def test_rounds_can_be_given_in_pass_through_args(binary):
    model = LightGBMClassifier(passThroughArgs="n_estimators=3").fit(binary[1])
    assert lightgbm.Booster(model_str=model.getNativeModel()).num_trees() == 3


@pytest.mark.every_spark
def test_binary_outputs_are_laid_out_as_mllib_expects(binary):
    data, frame = binary
    model = LightGBMClassifier(**COMMON).fit(frame)
    plain = plain_model(data, ROUNDS, objective="binary")
    raw, p = plain.predict(data.x, raw_score=True), plain.predict(data.x)

    scored = model.transform(frame)
    assert scored.columns == [*frame.columns, "rawPrediction", "probability", "prediction"]
    assert_same(column(scored, "rawPrediction"), np.c_[-raw, raw])
    assert_same(column(scored, "probability"), np.c_[1 - p, p])
    assert_same(column(scored, "prediction"), p > 0.5)
    assert_same(column(model.setThresholds([0.8, 0.2]).transform(frame), "prediction"), p > 0.2)
    assert_same(model.predictProbability(Vectors.dense(data.x[0]))[1], p[0])
    assert (model.numClasses, model.numFeatures) == (2, 7)


@pytest.mark.every_spark
def test_dense_sparse_and_mixed_vectors_give_the_same_trees(spark):
    data = table("regression", 1500)
    rng = np.random.default_rng(2)
    data.x = np.c_[data.x, rng.normal(size=(1500, 80)) * (rng.random((1500, 80)) < 0.03)]
    data.y += 3 * data.x[:, 10]
    frames = [
        data.frame(spark, Vectors.dense, partitions=1),
        data.frame(spark, sparse, partitions=4),
        data.frame(spark, lambda row: sparse(row) if row[1] > 0 else Vectors.dense(row)),
    ]
    regressor = LightGBMRegressor(**COMMON, passThroughArgs="force_col_wise=true")
    models = [regressor.fit(frame) for frame in frames]

    assert trees(models[0]) == trees(models[1]) == trees(models[2])
    assert_same(outputs(models[1], frames[1]), plain_model(data, ROUNDS).predict(data.x))


def test_a_categorical_feature_of_600_levels(spark):
    rng = np.random.default_rng(0)
    level = rng.integers(0, 600, 12_000)
    data = Table(np.c_[level, rng.normal(size=12_000)], rng.normal(size=600)[level])
    frame = data.frame(spark)
    model = LightGBMRegressor(numIterations=5, categoricalSlotIndexes=[0]).fit(frame)
    assert_same(outputs(model, frame), plain_model(data, 5, categorical=[0]).predict(data.x))


def test_partitions_of_several_blocks_and_empty_ones(spark):
    rows = 150_000
    x = np.c_[np.arange(rows) % 1013, np.arange(rows) * 7 % 11].astype(float)
    y = np.sqrt(x[:, 0]) + x[:, 1]
    columns = ["id % 1013 AS a", "id * 7 % 11 AS b", "sqrt(id % 1013) + id * 7 % 11 AS label"]
    frame = spark.range(0, 4 * rows, 1, 4).where(f"id < {rows}").selectExpr(*columns)
    frame = VectorAssembler(inputCols=["a", "b"], outputCol="features").transform(frame)
    model = LightGBMRegressor(numIterations=5).fit(frame)

    expected = plain_model(Table(x, y), 5, categorical=[]).predict(x[:2000])
    assert_same(outputs(model, frame.where("id < 2000")), expected)
    assert model.getTrainingReport().workers[0].rows == rows


@pytest.mark.every_spark
def test_string_query_ids_in_any_order_rank_like_gathered_integer_ids(spark):
    data = table("ranking")
    mixed = data.take(np.random.default_rng(0).permutation(len(data.y)))
    _, first, inverse = np.unique(mixed.columns["query"], return_index=True, return_inverse=True)
    gathered = mixed.take(np.argsort(first[inverse], kind="stable"))
    gathered.columns["query"] = np.sort(first[inverse])
    mixed.columns["query"] = np.char.add("q", mixed.columns["query"].astype(str))
    frame = mixed.frame(spark)

    model = LightGBMRanker(groupCol="query", maxPosition=30, **COMMON, **BAGGING).fit(frame)
    plain = plain_model(gathered, ROUNDS, objective="lambdarank", **PLAIN_BAGGING)
    assert_same(outputs(model, frame), plain.predict(mixed.x))


@pytest.mark.parametrize(
    "form",
    [
        "query / 8 - 5",
        "cast(query / 10 AS decimal(30, 2))",
        "date_add(DATE '2020-01-01', int(query))",
        "timestamp_micros(query)",
        "binary(string(query))",
        "struct(query % 3, string(query DIV 3))",
        "array(query % 3, query DIV 3)",
        "CASE query WHEN 0 THEN IF(label > 0, 0D, -0D) WHEN 1 THEN double('nan') ELSE query END",
    ],
)
def test_query_ids_of_any_type_give_the_model_of_integers(spark, form):
    frame = small("ranking").frame(spark)
    stage = stage_of("ranking")
    assert trees(stage.fit(frame.withColumn("query", expr(form)))) == trees(stage.fit(frame))


def test_boosting_starts_from_the_initial_scores_of_each_class(spark):
    data = table("multiclass")
    scores = np.random.default_rng(3).normal(size=(len(data.y), 4))
    data.columns["start"] = np.empty(len(scores), dtype=object)
    data.columns["start"][:] = [Vectors.dense(row) for row in scores]
    frame = data.frame(spark)

    model = LightGBMClassifier(objective="multiclass", initScoreCol="start", **COMMON).fit(frame)
    dataset = plain_dataset(data, categorical_feature=CATEGORICAL, init_score=scores)
    params = {"objective": "multiclass", "num_class": 4, "verbosity": -1}
    assert_same(outputs(model, frame), lightgbm.train(params, dataset, ROUNDS).predict(data.x))
