"""A model finds its features by name and kind, or refuses the input with both sides named."""

import lightgbm
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyspark.ml import Pipeline
from pyspark.ml.feature import (
    Bucketizer,
    OneHotEncoder,
    StringIndexer,
    StringIndexerModel,
    VectorAssembler,
)
from pyspark.sql.functions import col, lit, struct

from hard.ways import assert_refused
from inputs import shops
from lightgbm_spark import LightGBMRegressionModel, LightGBMRegressor
from support import CHECKOUT, column, outputs, trees


@pytest.fixture(scope="module")
def frame(spark):
    return shops.rows(spark)


@pytest.fixture(scope="module")
def model(frame):
    fitted = shops.stage().fit(frame)
    assert all(fitted.getFeatureImportances())
    return fitted


@pytest.fixture(scope="module")
def expected(frame, model):
    return outputs(model, frame)


def test_the_predictions_are_those_of_plain_lightgbm(frame, expected):
    rows = frame.toPandas().astype(
        dict.fromkeys(["city", "kind", "size", "shop", "open"], "category")
    )
    params = {"verbosity": -1, "num_leaves": 12, "max_cat_to_onehot": 8, "learning_rate": 0.3}
    plain = lightgbm.train(params, lightgbm.Dataset(rows[shops.FEATURES], rows["label"]), 12)
    assert_allclose(expected, plain.predict(rows[shops.FEATURES]), atol=1e-6)


@pytest.mark.every_spark
def test_known_names_go_by_name_also_after_a_trip_through_the_text(frame, model, expected):
    bare = LightGBMRegressionModel.loadNativeModelFromString(model.getNativeModel())
    for own in (model.copy(), bare):
        assert_array_equal(outputs(own.setFeaturesCols(shops.FEATURES[::-1]), frame), expected)


def test_unknown_names_go_by_position(frame, model, expected):
    names = [f"other_{at}" for at in range(len(shops.FEATURES))]
    renamed = frame.select(shops.FEATURES).toDF(*names)
    assert_array_equal(outputs(model.copy().setFeaturesCols(names), renamed), expected)


def test_an_unknown_name_in_the_place_of_a_known_one_is_refused(frame, model):
    moved = model.copy().setFeaturesCols([*shops.FEATURES[:4], "price", "years", "open"])
    assert_refused(
        lambda: moved.transform(frame.withColumnRenamed("age", "years")), "years", "price"
    )


def test_strings_and_integer_categories_may_swap_their_types(frame, model, expected):
    swapped = frame.withColumns(
        {"kind": col("kind").cast("int"), "size": col("size").cast("string")}
    )
    assert_array_equal(outputs(model, swapped), expected)


def test_a_model_of_format_2_does_not_misread_swapped_types(frame):
    folder = CHECKOUT / "tests/saved/format-2/columns"
    old = LightGBMRegressionModel.load(str(folder))
    rows = frame.selectExpr("kind", "size", "age AS x")
    plain = lightgbm.Booster(model_file=folder / "model/lightgbm.txt")
    right = plain.predict(rows.toPandas().astype({"kind": "category"}))
    assert_allclose(outputs(old, rows), right, atol=1e-12)
    swapped = rows.selectExpr("int(kind) AS kind", "string(size) AS size", "x")
    assert_refused(lambda: old.transform(swapped), "size")


def test_all_absent_features_are_named(frame, model):
    assert_refused(
        lambda: model.transform(frame.drop("city", "age", "open")), "city", "age", "open"
    )


@pytest.mark.every_spark
def test_names_resolve_as_in_spark(frame, model):
    nested = frame.select(struct("city", "shop").alias("address"), *frame.columns[1:]).drop("shop")
    names = ["address.city", "KIND", "size", "Address.Shop", "AGE", "price", "open"]
    other = shops.stage(names).fit(nested)
    assert trees(other) == trees(model)
    assert_array_equal(outputs(other, nested), outputs(model, frame))


def test_a_void_column_is_missing_in_scoring_and_in_training(frame, model):
    void, nulls = (frame.withColumn("city", lit(None).cast(kind)) for kind in ("void", "string"))
    assert_array_equal(outputs(model, void), outputs(model, nulls))
    without = shops.stage(shops.FEATURES[1:]).fit(frame)
    assert_allclose(outputs(shops.stage().fit(void), frame), outputs(without, frame))


def assembled(frame, names, cities=None):
    indexer = StringIndexer(inputCol="city", outputCol="place")
    if cities:
        indexer = StringIndexerModel.from_labels(cities, "city", "place")
    stages = [indexer, VectorAssembler(inputCols=names, outputCol="features")]
    return Pipeline(stages=stages).fit(frame).transform(frame)


@pytest.fixture(scope="module")
def of_vectors(frame):
    return LightGBMRegressor(**shops.SMALL).fit(assembled(frame, ["place", "age", "price"]))


@pytest.mark.parametrize(
    ("names", "cities"),
    [
        (["price", "place", "age"], None),
        (["place", "age", "price"], ["Rome", "Nice", "Oslo", "Lima", "Kyiv"]),
        (["age", "price", "place"], ["Oslo", "Rome", "Lima", "Kyiv"]),
    ],
)
def test_slots_and_nominal_values_go_by_their_metadata(frame, of_vectors, names, cities):
    right = outputs(of_vectors, assembled(frame, ["place", "age", "price"]))
    assert_array_equal(outputs(of_vectors, assembled(frame, names, cities)), right)


def test_a_vector_that_lacks_a_slot_is_refused(frame, of_vectors):
    assert_refused(lambda: of_vectors.transform(assembled(frame, ["place", "age"])), "lacks price")


def test_predict_takes_a_list_a_row_or_a_dict(frame, model, expected, of_vectors):
    row = frame.take(6)[5]
    cells = [row[name] for name in shops.FEATURES]
    shouting = {name.upper(): value for name, value in reversed(row.asDict().items())}
    for form in (row, cells, tuple(cells), shouting, frame.toPandas().iloc[5]):
        assert model.predict(form) == expected[5]
    assert sum(model.getFeatureShaps(row)) == pytest.approx(expected[5])
    nulls = frame.withColumns({"city": lit(None), "price": lit(np.nan)})
    assert model.predict(nulls.first()) == outputs(model, nulls)[0]
    assert_refused(lambda: model.predict({"city": "Oslo", "kind": "10"}), "size", "open")
    assert_refused(lambda: model.predict(cells[:3]), 7, 3)

    vectors = assembled(frame, ["place", "age", "price"])
    first, right = vectors.first(), outputs(of_vectors, vectors)[0]
    for form in (
        first,
        first.features,
        first.features.toArray(),
        first.features.toArray().tolist(),
    ):
        assert of_vectors.predict(form) == right


def test_one_row_and_the_booster_follow_reordered_columns(frame, model, expected):
    names = shops.FEATURES[::-1]
    reordered, rows = model.copy().setFeaturesCols(names), frame.select(names)
    assert reordered.predict(list(rows.first())) == expected[0]
    x = rows.toPandas().astype({"city": "category", "kind": "category"})
    assert_allclose(reordered.toBooster().predict(x), expected)
    for row in (None, {0: 1}, []):
        assert_refused(lambda row=row: model.predict(row))


@pytest.mark.parametrize(
    ("trained", "scored", "order"),
    [
        (["p0.1", "p0.5"], ["q2.5", "q3.1"], ["age", "price"]),
        (["home.zip", "work.zip"], ["row.work.zip", "row.home.zip"], ["price", "age"]),
    ],
)
def test_only_the_dots_of_a_path_are_passed_over(frame, trained, scored, order):
    rows = frame.select("age", "price", "label").toDF(*trained, "label")
    model = shops.stage(trained).fit(rows)
    other = model.copy().setFeaturesCols(scored)
    assert_array_equal(outputs(other, frame.select(order).toDF(*scored)), outputs(model, rows))


def test_the_bucket_that_a_bucketizer_keeps_for_nans_is_a_category(spark):
    rows = spark.range(0, 400, 1, 2).selectExpr(
        "IF(id % 4 = 0, double('nan'), id % 4) AS x", "IF(id % 4 = 0, 100, id % 4) AS label"
    )
    buckets = Bucketizer(splits=[0, 1.5, 2.5, 9], inputCol="x", outputCol="b", handleInvalid="keep")
    rows, stage = buckets.transform(rows), shops.stage(["b"], learningRate=1, numIterations=1)
    model = stage.fit(rows)
    for own in (model, stage.setModelString(model.getNativeModel()).fit(rows)):
        assert_allclose(outputs(own, rows), column(rows, "label"), atol=1e-4)


def test_a_one_hot_slot_of_another_value_is_refused_and_a_renamed_one_is_not(frame):
    def encoded(cities, name="hot"):
        rows = StringIndexerModel.from_labels(cities, "city", "place").transform(frame)
        rows = OneHotEncoder(inputCol="place", outputCol=name).fit(rows).transform(rows)
        return VectorAssembler(inputCols=[name, "age"], outputCol="features").transform(rows)

    cities = ["Oslo", "Rome", "Kyiv", "Lima"]
    model = LightGBMRegressor(**shops.SMALL).fit(encoded(cities))
    assert_array_equal(outputs(model, encoded(cities, "new")), outputs(model, encoded(cities)))
    other = encoded(["Oslo", "Rome", "Lima", "Kyiv"])
    assert_refused(lambda: model.transform(other), "hot_Lima", "hot_Kyiv")


def test_a_slot_that_is_named_for_a_string_feature_holds_its_values(frame):
    model = shops.stage(["kind", "age"]).fit(frame)
    numbers = frame.withColumn("kind", col("kind").cast("int"))
    vectors = VectorAssembler(inputCols=["kind", "age"], outputCol="features").transform(numbers)
    assert_array_equal(outputs(model.copy().setFeaturesCols([]), vectors), outputs(model, frame))


def test_numbers_behind_an_indexer_go_by_their_values_or_are_refused(frame):
    def indexed(kind):
        rows = frame.withColumnRenamed("size", "raw").withColumn("raw", col("raw").cast(kind))
        indexer = StringIndexer(inputCol="raw", outputCol="size", stringOrderType="alphabetDesc")
        return indexer.fit(rows).transform(rows)

    stage = shops.stage(["size", "age"])
    model = stage.fit(indexed("int"))
    assert_array_equal(outputs(model, indexed("double")), outputs(model, indexed("int")))
    assert_refused(lambda: stage.fit(frame).transform(indexed("int")), "size", "indexer")
