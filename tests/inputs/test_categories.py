"""Which values a model keeps, and how it compares them, in Spark and outside."""

import copy
import pickle
from decimal import Decimal
from itertools import product

import lightgbm
import pandas as pd
import pyspark
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from pyspark.ml.linalg import Vectors
from pyspark.sql.functions import col, expr, upper

from hard.ways import assert_refused, plain, small, stage_of
from inputs import shops
from lightgbm_spark import LightGBMRegressionModel, LightGBMRegressor
from support import column, outputs, sparse


def test_strings_that_no_split_lists_are_not_saved(spark, tmp_path):
    frame = shops.rows(spark, 4000).withColumn("mail", expr("concat(uuid(), '@example.com')"))
    frame = frame.localCheckpoint()
    model = shops.stage(["mail", "city", "age"]).fit(frame)
    model.save(str(tmp_path / "model"))
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"Oslo" in saved
    assert b"example.com" not in saved
    assert_allclose(outputs(model, frame), outputs(shops.stage(["city", "age"]).fit(frame), frame))


def test_dropping_unused_strings_changes_no_prediction(spark):
    frame = spark.range(0, 12_000, 1, 2).selectExpr(
        "concat('w', int(pow(pmod(hash(id), 1000) / 1000, 3) * 900)) AS word", "id % 7 AS x"
    )
    frame = frame.selectExpr("*", "pmod(hash(word), 5) + x / 3 AS label")
    model = LightGBMRegressor(featuresCols=["word", "x"], numIterations=3, numLeaves=4).fit(frame)
    rows = frame.toPandas()
    counts = rows["word"].value_counts()
    order = sorted(counts.index, key=lambda word: (-counts[word], word))
    x = rows[["word", "x"]].astype({"word": pd.CategoricalDtype(order)})
    params = {"verbosity": -1, "num_leaves": 4}
    expected = lightgbm.train(params, lightgbm.Dataset(x, rows["label"]), 3).predict(x)

    bare = lightgbm.Booster(model_str=model.getNativeModel())
    assert 0 < len(bare.pandas_categorical[0]) < len(order) / 4
    assert_allclose(outputs(model, frame), expected, atol=1e-6)
    assert_allclose(bare.predict(x), expected, atol=1e-6)


@pytest.mark.every_spark
def test_the_padding_of_char_is_no_part_of_a_value(spark, tmp_path):
    strings = shops.rows(spark).select("city", "age", "label").coalesce(1)
    spark.sql(
        "CREATE TABLE padded (city CHAR(7), age INT, label DOUBLE) USING parquet "
        f"LOCATION '{tmp_path}'"
    )
    try:
        strings.write.insertInto("padded")
        padded = spark.table("padded")
        assert padded.first().city == "Oslo   "
        models = [shops.stage(["city", "age"]).fit(rows) for rows in (strings, padded)]
        expected = outputs(models[0], strings)
        for model in models:
            for rows in (strings, padded):
                assert_allclose(outputs(model, rows), expected)
        x = strings.drop("label").toPandas().astype({"city": "category"})
        assert_allclose(models[1].toBooster().predict(x), expected)
    finally:
        spark.sql("DROP TABLE padded")


if not pyspark.__version__.startswith("3."):

    @pytest.mark.every_spark
    @pytest.mark.parametrize("collation", ["UTF8_LCASE", "UNICODE_CI"])
    def test_strings_compare_by_their_collation(spark, collation):
        clean = shops.rows(spark)
        mixed = clean.withColumn("city", expr("IF(age % 2 = 0, city, upper(city))"))
        collated = mixed.withColumn("city", expr(f"city COLLATE {collation}"))
        model = shops.stage(["city", "age"]).fit(collated)
        expected = outputs(shops.stage(["city", "age"]).fit(clean), clean)
        unseen = clean.withColumn("city", expr("lower(city)"))
        for rows in (collated, mixed, unseen):
            assert_allclose(outputs(model, rows), expected)

        def outside(booster, rows):
            return booster.predict(
                rows.select("city", "age").toPandas().astype({"city": "category"})
            )

        assert_allclose(
            outside(lightgbm.Booster(model_str=model.getNativeModel()), mixed), expected
        )
        assert_allclose(
            outside(model.toBooster(), unseen if "LCASE" in collation else mixed), expected
        )

    def test_a_category_may_have_many_spellings(spark):
        spellings = [
            "".join(own)
            for word in ("rome", "oslo")
            for own in product(*zip(word, word.upper(), strict=True))
        ]
        rows = [(city, float(city.lower() == "rome")) for city in spellings] * 20
        frame = spark.createDataFrame(rows, "city string, label double")
        collated = frame.withColumn("city", expr("city COLLATE UTF8_LCASE"))
        model = shops.stage(["city"], numIterations=1, learningRate=1.0).fit(collated)
        cities = pd.DataFrame({"city": spellings}, dtype="category")
        booster = lightgbm.Booster(model_str=model.getNativeModel())
        assert_allclose(booster.predict(cities), [1] * 16 + [0] * 16, atol=1e-6)


def test_plain_strings_keep_their_letter_case(spark):
    frame = shops.rows(spark)
    model = shops.stage(["city"]).fit(frame)
    assert len(set(outputs(model, frame.withColumn("city", upper("city"))))) == 1


@pytest.mark.parametrize("least", [10**7, 10**12, -(10**12), 2**62])
def test_large_ids_give_the_small_model_of_small_ones(spark, tmp_path, least):
    frame = spark.range(0, 30_000, 1, 2).selectExpr("id % 200 AS shop", "id % 7 AS age")
    frame = frame.selectExpr("*", "hash(shop) / 1e9 + age AS label")
    ids = frame.withColumn("shop", col("shop") + least)
    model = shops.stage(["shop", "age"], numIterations=2, numLeaves=4).fit(ids)
    rows = frame.toPandas()
    params = {"verbosity": -1, "num_leaves": 4, "learning_rate": 0.3}
    dataset = lightgbm.Dataset(rows[["shop", "age"]], rows["label"], categorical_feature=["shop"])
    expected = lightgbm.train(params, dataset, 2).predict(rows[["shop", "age"]])

    model.save(str(tmp_path / "model"))
    assert sum(file.stat().st_size for file in tmp_path.rglob("*.txt")) < 10_000
    loaded = LightGBMRegressionModel.load(str(tmp_path / "model"))
    assert_allclose(outputs(loaded, ids), expected, atol=1e-6)
    assert_allclose(
        outputs(loaded, ids.withColumn("shop", col("shop").cast("string"))), expected, atol=1e-6
    )
    booster = pickle.loads(pickle.dumps(loaded.toBooster()))
    assert_allclose(booster.predict(ids.drop("label").toPandas()), expected, atol=1e-6)
    assert loaded.predict(ids.first()) == pytest.approx(expected[0], abs=1e-6)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("vector", [Vectors.dense, sparse])
def test_large_ids_in_a_vector_are_coded_too(spark, library_path, cuda_library, device, vector):
    library_path(cuda_library)
    data = small("regression")
    expected = plain("regression", data, [2], max_cat_to_onehot=8, rounds=4).predict(data.x)
    data.x[:, 2] *= 2_100_000_000
    frame = data.frame(spark, vector)
    stage = stage_of("regression", (device, 1), categoricalSlotIndexes=[2], maxCatToOnehot=8)
    model = stage.setModelString(stage.fit(frame).getNativeModel()).fit(frame)
    assert_allclose(outputs(model, frame), expected, atol=1e-5)
    assert model.predict(vector(data.x[1])) == pytest.approx(expected[1], abs=1e-5)
    for rows in (data.x, scipy.sparse.csr_matrix(data.x)):
        assert_allclose(copy.copy(model.toBooster()).predict(rows), expected, atol=1e-5)


def test_a_booster_of_ids_can_be_refitted_and_brought_back(spark, tmp_path):
    data = small("regression")
    data.x[:, 2] *= 2_100_000_000
    frame = data.frame(spark)
    model = stage_of("regression", categoricalSlotIndexes=[2], maxCatToOnehot=8).fit(frame)
    assert model.getFeatureImportances()[2]
    model.toBooster().refit(data.x, data.y, decay_rate=1).save_model(tmp_path / "model.txt")
    returned = LightGBMRegressionModel.loadNativeModelFromFile(tmp_path / "model.txt")
    assert_allclose(outputs(returned, frame), outputs(model, frame))


def test_ids_beyond_a_double_are_refused_in_a_vector(spark):
    frame = shops.rows(spark).withColumn("shop", col("shop") + 2**62)
    model = shops.stage(["shop"]).fit(frame)
    assert_refused(lambda: model.predict(Vectors.dense(2**62)), "2^53")
    with pytest.raises(ValueError, match=r"2\^53"):
        model.toBooster().predict([[2**62]])


@pytest.mark.parametrize("names", [["size", "age"], ["city", "size", "age"]])
def test_the_booster_refuses_an_integer_category_that_pandas_would_recode(spark, names):
    frame = shops.rows(spark)
    model = shops.stage(names).fit(frame)
    rows = frame.select(names).toPandas().astype(dict.fromkeys(names[:-2], "category"))
    booster = model.toBooster()
    assert type(booster) is lightgbm.Booster
    assert_allclose(booster.predict(rows), outputs(model, frame))
    with pytest.raises(ValueError, match="categorical_feature do not match"):
        booster.predict(rows.astype({"size": "category"}))


def test_the_booster_takes_decimals(spark):
    frame = shops.rows(spark).withColumn("price", expr("decimal(nullif(price * 4, 3))"))
    model = shops.stage(["city", "price"]).fit(frame)
    rows = frame.select("city", "price").toPandas()
    assert isinstance(rows["price"][0], Decimal)
    predictions = model.toBooster().predict(rows.astype({"city": "category"}))
    assert_allclose(predictions, outputs(model, frame))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_monotone_constraint_holds_for_a_boolean(spark, sign):
    frame = spark.range(0, 900, 1, 2).selectExpr("id % 2 = 0 AS open", "id % 7 AS age")
    frame = frame.selectExpr("*", f"int(open) * (age - 3 + {sign}) AS label")
    model = shops.stage(["open", "age"], monotoneConstraints=[sign, 0]).fit(frame)
    x = frame.drop("label").toPandas().astype(float)
    params = {"verbosity": -1, "num_leaves": 12, "learning_rate": 0.3, "mc": [sign, 0]}
    expected = lightgbm.train(params, lightgbm.Dataset(x, column(frame, "label")), 12)
    assert_allclose(outputs(model, frame), expected.predict(x), atol=1e-6)
    low, high = (outputs(model, frame.withColumn("open", expr(own))) for own in ("false", "true"))
    rise = sign * (high - low)
    assert rise.min() >= 0
    assert rise.max() > 1
