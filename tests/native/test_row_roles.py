"""Offsets, positions, bags of queries, class weights and held-out rows, on every learner."""

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lightgbm_spark import InvalidInputError, LightGBMClassifier, LightGBMRanker, LightGBMRegressor
from support import column, last_metrics, outputs, plain_dataset, table, trees

pytestmark = pytest.mark.usefixtures("plain")

# On several workers LightGBM only estimates a leaf's rows, so min_data_in_leaf must not decide.
PARAMS = {
    "num_leaves": 6,
    "max_bin": 63,
    "num_iterations": 6,
    "min_data_in_leaf": 2,
    "verbosity": -1,
}
RANKER = {"objective": "lambdarank", "lambdarank_truncation_level": 30, **PARAMS}


@pytest.mark.parametrize(("task", "objective"), [("positive", "poisson"), ("binary", "binary")])
def test_an_offset_is_added_in_training_and_in_transform(spark, everywhere, task, objective):
    data = table(task)
    offset = data.columns["offset"] = np.log(data.columns["weight"])
    frame, kind = data.frame(spark), LightGBMClassifier if task == "binary" else LightGBMRegressor
    model = kind(objective=objective, offsetCol="offset", **PARAMS, **everywhere).fit(frame)
    booster = lightgbm.train(
        {"objective": objective, **PARAMS}, plain_dataset(data, init_score=offset)
    )
    scores = booster.predict(data.x, raw_score=True) + offset
    expected = 1 / (1 + np.exp(-scores)) if task == "binary" else np.exp(scores)
    assert_allclose(outputs(model, frame), expected, rtol=1e-5)
    predicted = column(model.transform(frame), "prediction")
    assert_allclose(predicted, scores > 0 if task == "binary" else expected, rtol=1e-5)
    assert model.predict(frame.first()) == predicted[0]


def test_a_missing_offset_is_an_error_unless_the_model_is_told_to_go_without(spark):
    data = table("regression", 300)
    frame = data.frame(spark)
    model = LightGBMRegressor(offsetCol="weight", numIterations=2).fit(frame)
    with pytest.raises(InvalidInputError, match='offsetCol="weight" is none of the columns'):
        model.transform(frame.drop("weight"))
    with pytest.raises(InvalidInputError, match="which this row lacks"):
        model.predict(data.x[0])
    nulls = frame.selectExpr("features", "label", "double(null) AS weight")
    with pytest.raises(Exception, match='Column "weight" holds null, but an offset must be finite'):
        model.transform(nulls).collect()
    with pytest.raises(InvalidInputError, match='Column "weight" holds a null'):
        LightGBMRegressor(offsetCol="weight").fit(nulls)
    with pytest.raises(
        InvalidInputError, match="offsetCol cannot be used with the objective multiclass"
    ):
        LightGBMClassifier(offsetCol="weight").fit(table("multiclass", 300).frame(spark))
    without = outputs(model.copy().setOffsetCol(""), frame.drop("weight"))
    assert_allclose(without + data.columns["weight"], outputs(model, frame))


@pytest.fixture(scope="module")
def shown(spark):
    """The later queries have positions that the first half lacks."""
    data = table("ranking")
    rng = np.random.default_rng(1)
    position = rng.integers(0, 8, len(data.y)) * 3 - 4 + 3 * (np.arange(len(data.y)) > 2000)
    data.y = data.y * (rng.random(len(data.y)) > position / 25)
    data.columns["position"] = position
    return data, data.frame(spark)


@pytest.mark.parametrize(("device", "workers"), [("cpu", 1), ("cuda", 1), ("cuda", 2)])
def test_positions_are_corrected_as_in_lightgbm(shown, on, device, workers):
    data, frame = shown
    params = {**RANKER, "lambdarank_position_bias_regularization": 0.01, "learning_rate": 0.5}
    stage = LightGBMRanker(
        groupCol="query", positionCol="position", **params, **on(device, workers)
    )
    positions = data.columns["position"].astype(np.int32)
    expected = lightgbm.train(params, plain_dataset(data, position=positions)).predict(data.x)
    assert (
        np.abs(expected - lightgbm.train(params, plain_dataset(data)).predict(data.x)).max() > 0.1
    )
    model = stage.fit(frame, validation=frame.drop("position"))
    assert_allclose(outputs(model, frame), expected, atol=1e-4)


def test_two_cpu_workers_each_learn_the_biases_from_their_own_queries(shown, on):
    frame = shown[1]
    stage = LightGBMRanker(groupCol="query", positionCol="position", learning_rate=0.5, **RANKER)
    alone, shared = (outputs(stage.setNumTasks(count).fit(frame), frame) for count in (1, 2))
    naive = outputs(stage.setPositionCol("").fit(frame), frame)
    assert np.abs(shared - alone).mean() < np.abs(shared - naive).mean()


def test_positions_and_bags_of_queries_give_one_model_on_cuda(shown, on, tmp_path):
    frame = shown[1]
    stage = LightGBMRanker(groupCol="query", positionCol="position", **RANKER)
    stage.setParams(bagging_by_query=True, bagging_fraction=0.6, bagging_freq=2)
    expected = trees(stage.setParams(**on("cuda", 1)).fit(frame))
    assert trees(stage.setNumTasks(3).fit(frame)) == expected
    assert trees(stage.setNumTasks(2).setParallelism("feature_parallel").fit(frame)) == expected

    def interrupt(env):
        if env.iteration == 4:
            raise KeyboardInterrupt

    stage.setParams(checkpointPath=str(tmp_path), checkpointInterval=1)
    with pytest.raises(KeyboardInterrupt):
        stage.fit(frame, {stage.callbacks: [interrupt]})
    resumed = stage.fit(frame)
    assert (trees(resumed), resumed.getTrainingReport().resumedRounds > 0) == (expected, True)


def test_a_bag_has_whole_queries(spark, everywhere):
    data = table("ranking")
    data.columns["query"] = np.arange(len(data.y)) // 30
    params = {**RANKER, "bagging_by_query": True, "bagging_fraction": 0.6, "bagging_freq": 1}
    params["num_threads"] = 1  # LightGBM's threads race for the scores of rows outside these bags.
    frame = data.frame(spark)
    model = LightGBMRanker(groupCol="query", **params, **everywhere).fit(frame)
    bags = model.toBooster().trees_to_dataframe().query("node_depth == 1")["count"]
    assert set(bags % 30) == {0}
    assert len(set(bags)) > 1
    assert 0.5 < bags.mean() / len(data.y) < 0.7
    if everywhere == {"numTasks": 1}:
        expected = lightgbm.train(params, plain_dataset(data)).predict(data.x)
        assert_allclose(outputs(model, frame), expected, atol=1e-6)


def test_positions_that_cannot_act_or_be_read_are_named(shown):
    frame = shown[1]
    stage = LightGBMRanker(groupCol="query", positionCol="weight", numIterations=1)
    with pytest.raises(
        InvalidInputError, match=r'Column "weight" holds .* a position must be a whole'
    ):
        stage.fit(frame)
    with pytest.warns(
        UserWarning, match=r"positionCol \(it needs the built-in objective lambdarank"
    ):
        stage.setObjective("rank_xendcg").fit(frame)


@pytest.mark.parametrize("weights", ["balanced", {"a": 3, "c": 0.5}], ids=["balanced", "given"])
def test_string_labels_and_class_weights_act_as_in_scikit_learn(spark, everywhere, weights):
    data = table("multiclass").by_label()
    names = data.columns["name"] = np.array(["c", "a", "d", "B"])[data.y.astype(int)]
    frame, params = data.frame(spark), {"class_weight": weights, **PARAMS}
    model = LightGBMClassifier(labelCol="name", weightCol="weight", **params, **everywhere).fit(
        frame
    )
    plain = lightgbm.LGBMClassifier(**params).fit(
        data.x, names, sample_weight=data.columns["weight"]
    )
    assert model.getLabels() == list(plain.classes_) == ["B", "a", "c", "d"]
    assert_allclose(outputs(model, frame), plain.predict_proba(data.x), atol=1e-5)
    assert list(column(model.transform(frame), "predictedLabel")) == list(plain.predict(data.x))


def test_a_second_frame_is_measured_as_lightgbm_measures_it(spark, everywhere):
    train, held = table("binary"), table("binary", 700, seed=1)
    params = {"objective": "binary", "metric": ["auc", "binary_logloss"], **PARAMS}
    other_order = held.frame(spark, partitions=2).selectExpr(
        "int(label) AS label", "weight", "features"
    )
    model = LightGBMClassifier(weightCol="weight", **params, **everywhere).fit(
        train.frame(spark), validation=other_order
    )
    training = plain_dataset(train, weighted=True)
    booster = lightgbm.train(
        params, training, valid_sets=plain_dataset(held, True, reference=training)
    )
    assert last_metrics(model, "validation") == pytest.approx(
        booster.best_score["valid_0"], rel=1e-4
    )


@pytest.mark.parametrize("task", ["regression", "ranking"])
def test_a_fraction_holds_out_rows_that_lightgbm_would_measure_alike(spark, everywhere, task):
    data = table(task)
    data.columns["weight"] = 1 + np.arange(len(data.y)) / 4096  # A row is known by its weight.

    def held_rows(scores, rows):
        bits = np.isin(np.arange(3000), np.rint((rows.get_weight() - 1) * 4096))
        return np.packbits(bits).tobytes().hex(), 0, False

    params = {**RANKER, "metric": "l2"} if task == "ranking" else PARAMS
    stage = LightGBMRanker(groupCol="query") if task == "ranking" else LightGBMRegressor()
    stage.setParams(
        validationFraction=0.25, weightCol="weight", feval=held_rows, **params, **everywhere
    )

    def fit(partitions, **more):
        model = stage.copy().setParams(**more).fit(data.frame(spark, partitions=partitions))
        bits = bytes.fromhex(model.getTrainingReport().history[-1].metric)
        return model, np.unpackbits(np.frombuffer(bits, np.uint8)).astype(bool)

    model, held = fit(3)
    training = plain_dataset(data.take(~held), weighted=True)
    booster = lightgbm.train(
        params, training, valid_sets=plain_dataset(data.take(held), True, reference=training)
    )
    assert last_metrics(model, "validation")["l2"] == pytest.approx(
        booster.best_score["valid_0"]["l2"], rel=1e-3
    )
    if task == "ranking":
        assert not set(data.columns["query"][held]) & set(data.columns["query"][~held])
    assert held.mean() == pytest.approx(0.25, abs=0.08 if task == "ranking" else 0)
    if everywhere == {"numTasks": 1}:
        assert np.array_equal(fit(7)[1], held)
        assert not np.array_equal(fit(3, seed=5)[1], held)
