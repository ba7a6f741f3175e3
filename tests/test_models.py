"""What a model tells beside its predictions, against plain LightGBM."""

import lightgbm
import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.ml.linalg import Vectors
from pyspark.ml.wrapper import JavaWrapper

from lightgbm_spark import (
    ExecutionError,
    InvalidInputError,
    LightGBMClassificationModel,
    LightGBMClassifier,
    LightGBMRanker,
    LightGBMRankerModel,
    LightGBMRegressionModel,
    LightGBMRegressor,
)
from support import CATEGORICAL, Table, column, outputs, plain_model, sparse, table

COMMON = {"numIterations": 6, "categoricalSlotIndexes": CATEGORICAL}
EXPLAINED = {"leafPredictionCol": "leaves", "featuresShapCol": "shap"}
NAMES = ["a b", "größe", "c", "d", "e", "f", "g"]


def assert_same(actual, expected):
    assert_allclose(actual, expected, rtol=0, atol=1e-9)


@pytest.fixture(scope="module")
def binary(spark):
    data = table("binary", 1200)
    frame = data.frame(spark)
    stage = LightGBMClassifier(slotNames=NAMES, validationIndicatorCol="held_out", **COMMON)
    return data, frame, stage.setMetric("auc,l2").setIsProvideTrainingMetric(True).fit(frame)


@pytest.mark.parametrize(
    ("task", "estimator", "params"),
    [
        ("binary", LightGBMClassifier, {"numLeaves": 100, "minDataInLeaf": 2}),
        ("binary", LightGBMClassifier, {"objective": "multiclass"}),
        ("multiclass", LightGBMClassifier, {"objective": "multiclass"}),
        ("regression", LightGBMRegressor, {"boostingType": "rf", "featureFraction": 0.6}),
        ("regression", LightGBMRegressor, {"minGainToSplit": 1e9}),
        ("ranking", LightGBMRanker, {"groupCol": "query"}),
    ],
)
def test_leaves_shap_values_and_importances(spark, task, estimator, params):
    model = estimator(**COMMON, **EXPLAINED, **params).fit(table(task).frame(spark))
    plain = lightgbm.Booster(model_str=model.getNativeModel())
    unseen = table(task, 200, seed=1)
    unseen.x[:3, 5] = [77, -3, 1e12]
    frame = unseen.frame(spark, lambda row: sparse(row) if row[1] > 0 else Vectors.dense(row))

    scored = model.transform(frame)
    assert scored.columns[-2:] == ["leaves", "shap"]
    leaves = plain.predict(unseen.x, pred_leaf=True).reshape(len(unseen.x), -1)
    assert_array_equal(column(scored, "leaves"), leaves)
    shap = plain.predict(unseen.x, pred_contrib=True)
    assert_same(column(scored, "shap"), shap)
    assert_same(model.getFeatureShaps(sparse(unseen.x[0])), shap[0])
    assert_same(model.getFeatureShaps(unseen.x[1].tolist()), shap[1])
    assert model.getFeatureImportances() == plain.feature_importance("split").tolist()
    assert_allclose(model.getFeatureImportances("gain"), plain.feature_importance("gain"))
    counts = (
        model.getBoosterNumTotalModel(),
        model.getBoosterNumClasses(),
        model.getBoosterNumFeatures(),
    )
    assert counts == (plain.num_trees(), plain.num_model_per_iteration(), 7)


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_methods_that_only_scala_has_give_lightgbms_values(spark, task):
    model = LightGBMClassifier(**COMMON, objective=task).fit(table(task).frame(spark))
    plain = lightgbm.Booster(model_str=model.getNativeModel())
    x = table(task, 1, seed=1).x
    stored = np.flatnonzero(x[0])

    def array(kind, values):
        return JavaWrapper._new_java_array(values.tolist(), getattr(spark._jvm, kind))

    scala, booster = model._java_obj, model._java_obj.getModel()
    row = spark._jvm.org.apache.spark.ml.linalg.DenseVector(array("double", x[0]))
    for shap in (
        scala.getDenseFeatureShaps(array("double", x[0])),
        scala.getSparseFeatureShaps(7, array("int", stored), array("double", x[0, stored])),
        booster.featuresShap(row),
    ):
        assert_same(list(shap), plain.predict(x, pred_contrib=True)[0])
    assert list(booster.predictLeaf(row)) == plain.predict(x, pred_leaf=True)[0].tolist()
    for raw in (True, False):
        scores = plain.predict(x, raw_score=raw).ravel()
        assert_same(list(booster.score(row, raw, False, False)), scores)
        by_class = [(0 if raw else 1) - scores[0], scores[0]] if task == "binary" else scores
        assert_same(list(booster.score(row, raw, True, False)), by_class)
    sizes = (booster.numTotalIterations(), booster.numModelPerIteration())
    assert sizes == (plain.current_iteration(), plain.num_model_per_iteration())


@pytest.mark.parametrize(("start", "count"), [(2, -1), (0, 3), (1, 2), (4, 100)])
def test_a_range_of_iterations(binary, start, count):
    data, frame, whole = binary
    model = whole.copy().setParams(startIteration=start, numIterations=count, **EXPLAINED)
    plain = lightgbm.Booster(model_str=whole.getNativeModel())
    expected = plain.predict(data.x, start, count)
    assert_same(model.predictProbability(Vectors.dense(data.x[0]))[1], expected[0])
    assert_same(outputs(model, frame), expected)
    assert_same(model.toBooster().predict(data.x), expected)
    scored = model.transform(frame)
    assert_same(column(scored, "shap"), plain.predict(data.x, start, count, pred_contrib=True))
    leaves = plain.predict(data.x, start, count, pred_leaf=True)
    assert_array_equal(column(scored, "leaves"), np.pad(leaves, [(0, 0), (0, 6 - leaves.shape[1])]))
    assert_same(outputs(whole, frame), plain.predict(data.x))


def test_a_range_without_a_tree_is_refused(binary):
    model = binary[2].copy().setStartIteration(6)
    for use in (lambda: model.transform(binary[1]), model.toBooster):
        with pytest.raises(InvalidInputError, match="startIteration=6 leaves no tree"):
            use()


@pytest.mark.parametrize("width", [5, 9])
def test_rows_of_another_width_when_the_check_is_off(spark, binary, width):
    data, _, model = binary
    x = np.c_[data.x, data.x][:50, :width]
    plain = lightgbm.Booster(model_str=model.getNativeModel())
    lenient = model.copy().setPredictDisableShapeCheck(True)
    scores = outputs(lenient, Table(x, x[:, 1]).frame(spark))
    assert_same(scores, plain.predict(x, predict_disable_shape_check=True))
    with pytest.raises(InvalidInputError, match=f"trained on 7 features, but a row has {width}"):
        model.predict(Vectors.dense(x[0]))


def test_an_input_column_is_never_replaced(binary):
    _, frame, model = binary
    with pytest.raises(InvalidInputError, match=r"(?i)Column Prediction already exists"):
        model.transform(frame.withColumnRenamed("weight", "Prediction"))


def test_frames_and_plots(binary):
    matplotlib.use("Agg")
    data, _, model = binary
    plain = lightgbm.Booster(model_str=model.getNativeModel())
    importances = model.getFeatureImportanceFrame()
    assert importances["split"].to_dict() == dict(
        zip(NAMES, plain.feature_importance(), strict=True)
    )
    assert importances["gain"].is_monotonic_decreasing

    held = data.take(data.columns["held_out"])
    losses = [np.mean((plain.predict(held.x, 0, n + 1) - held.y) ** 2) for n in range(6)]
    history = model.getMetricHistory()
    assert list(history) == ["training auc", "training l2", "validation auc", "validation l2"]
    assert_same(history["validation l2"], losses)
    curves = {line.get_label(): line.get_ydata() for line in model.plotMetric("l2").lines}
    assert_same(curves["validation"], losses)
    widths = [bar.get_width() for bar in model.plotImportance(ignore_zero=False).patches]
    assert widths == sorted(plain.feature_importance())


@pytest.mark.every_spark
def test_the_native_model_goes_to_a_folder_and_back(binary, tmp_path):
    data, frame, model = binary
    path = tmp_path / "native"
    for _ in range(2):
        model.saveNativeModel(path.as_uri())
    (part,) = path.glob("part-00000-*-c000.txt")
    assert [(path / "_SUCCESS").exists(), len(list(tmp_path.iterdir()))] == [True, 1]
    expected = lightgbm.Booster(model_file=part).predict(data.x)
    assert_same(outputs(model, frame), expected)
    for source in (path, part, path / "part-*"):
        loaded = LightGBMClassificationModel.loadNativeModelFromFile(source)
        assert_same(outputs(loaded, frame), expected)
    with pytest.raises(ExecutionError, match="already exists"):
        model.saveNativeModel(path, overwrite=False)


def test_a_model_of_plain_lightgbm_loads_if_it_is_of_the_kind(spark, tmp_path):
    data = table("positive", 500)
    plain = plain_model(data, 3, objective="poisson")
    text = "\ufeff" + plain.model_to_string().replace("\n", " \r\n")
    for kind in (LightGBMRegressionModel, LightGBMRankerModel):
        kind.loadNativeModelFromString(text).write().overwrite().save(str(tmp_path / "model"))
        model = kind.load(str(tmp_path / "model"))
        assert_same(outputs(model, data.frame(spark)), plain.predict(data.x))
    with pytest.raises(InvalidInputError, match="trained elsewhere"):
        model.getTrainingReport()
    with pytest.raises(InvalidInputError, match="poisson cannot be a LightGBMClassificationModel"):
        LightGBMClassificationModel.loadNativeModelFromString(text)
    classes = plain_model(table("multiclass", 500), 1, objective="multiclass", num_class=4)
    with pytest.raises(InvalidInputError, match="multiclass cannot be a LightGBMRegressionModel"):
        LightGBMRegressionModel.loadNativeModelFromString(classes.model_to_string())


def test_a_stream_is_scored_and_keeps_its_columns(spark, binary, tmp_path):
    data, frame, model = binary
    frame.coalesce(1).write.parquet(str(tmp_path / "rows"))
    stream = spark.readStream.schema(frame.schema).parquet(str(tmp_path / "rows"))
    writer = model.copy().setFeaturesShapCol("shap").transform(stream).writeStream.format("memory")
    writer = writer.option("checkpointLocation", str(tmp_path / "progress"))
    writer.queryName("scored").trigger(availableNow=True).start().awaitTermination()
    scored = spark.table("scored")
    assert scored.columns[: len(frame.columns)] == frame.columns
    assert_same(column(scored, "probability")[:, 1], model.toBooster().predict(data.x))
