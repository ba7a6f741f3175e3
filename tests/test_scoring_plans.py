"""How transform fits into Spark's query plans: in batches, and with nothing in vain."""

import lightgbm
import numpy as np
import pandas as pd
import pyspark
import pytest
from numpy.testing import assert_array_equal
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import array_to_vector
from pyspark.sql.functions import array, avg, broadcast, col, input_file_name, lit, udf, when

from lightgbm_spark import LightGBMRegressor
from support import metric_of, plan_of, wait_until

NAMES = ["a", "b", "c"]
ROWS = 9000


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=ROWS).astype(np.float32), rng.integers(0, 100, ROWS)
    c = np.where(rng.random(ROWS) < 0.1, np.nan, rng.normal(size=ROWS))
    frame = pd.DataFrame({"id": range(ROWS), "a": a, "b": b, "c": c, "label": a * b + (c > 0)})
    return frame.assign(note=frame.id.astype(str))


@pytest.fixture(scope="module")
def frame(spark, rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for part in range(3):
        rows[rows.id // 3000 == part].to_parquet(folder / f"{part}.parquet", index=False)
    return spark.read.parquet(str(folder))


@pytest.fixture(scope="module")
def model(frame):
    return LightGBMRegressor(featuresCols=NAMES, numIterations=5).fit(frame)


@pytest.fixture(scope="module")
def predict(model):
    booster = lightgbm.Booster(model_str=model.getNativeModel())
    return lambda rows: booster.predict(rows[NAMES].to_numpy(float))


def by_id(scored):
    return pd.DataFrame(scored.collect(), columns=scored.columns).sort_values("id")


@pytest.mark.every_spark
def test_parquets_batches_are_scored_as_they_are(model, frame, rows, predict):
    scored = model.transform(frame)
    result = by_id(scored)
    assert_array_equal(result.prediction, predict(rows))
    assert list(result.note) == list(rows.note)
    plan = plan_of(scored)
    assert plan.index("ColumnarToRow") < plan.index("BatchEval") < plan.index("FileScan")


@pytest.mark.every_spark
def test_filters_and_pruning_reach_the_scan(model, frame, rows, predict):
    scored = model.transform(frame).where("id < 100 AND prediction > 0").select("id")
    assert list(by_id(scored).id) == list(rows.id[(rows.id < 100) & (predict(rows) > 0)])
    assert metric_of(scored, "numOutputRows") == 100
    assert "struct<id:bigint,a:float,b:bigint,c:double>" in plan_of(scored)


def test_an_output_that_the_query_does_not_use_is_not_computed(model, frame):
    scored = model.copy().setFeaturesShapCol("shap").transform(frame)
    assert "lightgbm_prediction" in plan_of(scored.select("prediction"))
    assert "lightgbm_shap" not in plan_of(scored.select("prediction"))
    assert "BatchEval" not in plan_of(scored.select("id"))


@pytest.mark.every_spark
def test_aggregated_features_are_scored_in_batches(model, frame, rows, predict):
    means = frame.groupBy(col("b").alias("id"), "b").agg(*(avg(n).alias(n) for n in "ac"))
    scored = model.transform(means)
    result = by_id(scored)
    assert_array_equal(result.prediction, predict(result))
    assert metric_of(scored, "numOutputRows") == rows.b.nunique()
    guarded = when(col("prediction") > 1e9, 0).when(col("b") != 0, lit(1) / col("b"))
    assert scored.select(guarded.alias("own")).toPandas().own.max() == 1


@pytest.mark.every_spark
def test_a_filter_on_the_scores_of_a_join_is_scored_in_batches(model, frame, rows, predict):
    joined = frame.select("id", "a").join(frame.select("id", "b", "c"), "id")
    scored = model.transform(joined).where("prediction > 0").select("id")
    assert list(by_id(scored).id) == list(rows.id[predict(rows) > 0])
    assert metric_of(scored, "numOutputRows") == ROWS


@pytest.mark.every_spark
def test_a_limit_scores_no_more_rows_than_it_needs(model, frame, rows, predict):
    first = model.transform(frame.coalesce(1)).limit(7)
    result = by_id(first)
    assert_array_equal(result.prediction, predict(result))
    assert metric_of(first, "numOutputRows") == len(result) == 7
    top = model.transform(frame.orderBy("a").limit(5))
    assert list(by_id(top).id) == sorted(rows.nsmallest(5, "a").id)
    assert "TakeOrdered" in plan_of(top)


def test_one_models_prediction_can_be_anothers_feature(model, frame, rows, predict):
    first = model.transform(frame).select("id", col("prediction").alias("a"), "b", "c")
    scored = model.transform(first).select("id", "prediction")
    assert_array_equal(by_id(scored).prediction, predict(rows.assign(a=predict(rows))))
    assert metric_of(scored, "numOutputRows") == 2 * ROWS


def test_constants_nulls_and_decimals_are_read(model, frame, rows, predict):
    changed = frame.selectExpr("id", "float(1.5) AS a", "decimal(b) AS b", "double(NULL) AS c")
    expected = predict(rows.assign(a=1.5, c=np.nan))
    assert_array_equal(by_id(model.transform(changed)).prediction, expected)


def test_the_name_of_a_rows_file_is_right_although_batches_read_ahead(model, frame):
    scored = model.transform(frame.where("b > 0").coalesce(1)).withColumn("file", input_file_name())
    result = by_id(scored)
    assert [name[-9] for name in result.file] == [str(own // 3000) for own in result.id]


@pytest.mark.every_spark
@pytest.mark.parametrize("condition", ["true", "id >= 0"], ids=["columns", "rows"])
def test_an_assembler_is_bypassed_but_keeps_its_rules(model, frame, rows, predict, condition):
    def scored(rule, names=NAMES, kept=("id", "prediction")):
        assembler = VectorAssembler(inputCols=names, outputCol="features", handleInvalid=rule)
        assembled = assembler.transform(frame.where(condition))
        return model.copy().setFeaturesCols([]).transform(assembled).select(*kept)

    assert "UDF" not in plan_of(scored("keep"))
    assert_array_equal(by_id(scored("keep")).prediction, predict(rows))
    assert_array_equal(by_id(scored("keep", ["c", "a", "b"])).prediction, predict(rows))
    assert_array_equal(by_id(scored("skip")).prediction, predict(rows.dropna()))
    with_vectors = by_id(scored("keep", kept=("id", "features", "prediction")))
    assert_array_equal(with_vectors.prediction, predict(rows))
    with pytest.raises(Exception, match="Encountered null while assembling a row"):
        scored("error").collect()


def test_a_branch_keeps_rows_from_the_model(model, frame, rows, predict):
    features = when(col("b") > 9, array_to_vector(array(NAMES))).alias("features")
    of_vectors = model.copy().setFeaturesCols([])
    scored = of_vectors.transform(frame.fillna(np.nan).select("id", features))
    guarded = scored.select("id", when(col("features").isNotNull(), col("prediction")).alias("own"))
    assert_array_equal(by_id(guarded).own, np.where(rows.b > 9, predict(rows), np.nan))
    drawn = scored.where("features IS NOT NULL AND prediction > 0 AND rand(1) < 2").select("id")
    assert list(by_id(drawn).id) == list(rows.id[(rows.b > 9) & (predict(rows) > 0)])
    with pytest.raises(Exception, match="features of a row are null"):
        scored.collect()


@pytest.mark.every_spark
def test_a_stream_is_scored_in_batches(spark, model, frame, rows, predict, capfd):
    folder = frame.inputFiles()[0].rpartition("/")[0]
    stream = spark.readStream.schema(frame.schema).option("maxFilesPerTrigger", 2).parquet(folder)
    writer = model.transform(stream).writeStream.format("memory").queryName("scored_stream")
    query = writer.trigger(availableNow=True).start()
    query.awaitTermination()
    assert_array_equal(by_id(spark.table("scored_stream")).prediction, predict(rows))
    query.explain()
    assert "BatchEval" in capfd.readouterr().out


def test_a_continuous_stream_does_not_wait_for_a_batch(spark, model, predict, capfd):
    stream = spark.readStream.format("rate").option("numPartitions", 1).load()
    stream = stream.selectExpr("value AS id", "float(1) AS a", "value AS b", "0.5D AS c")
    writer = model.transform(stream).writeStream.format("memory").queryName("continuous")
    query = writer.trigger(continuous="200 milliseconds").start()
    wait_until(spark.table("continuous").count)
    query.explain()
    query.stop()
    result = by_id(spark.table("continuous"))
    assert_array_equal(result.prediction, predict(result))
    plan = capfd.readouterr().out
    assert "lightgbm_prediction" in plan
    assert "BatchEval" not in plan


@pytest.mark.every_spark
def test_rows_from_the_driver_keep_their_order_and_partitions(spark, model, rows, predict):
    values = ", ".join(f"({own.id}, {own.b})" for own in rows[:1200].itertuples())
    local = spark.sql(f"SELECT id, 1F AS a, b, 2D AS c FROM VALUES {values} AS t(id, b)")
    expected = predict(rows[:1200].assign(a=1, c=2))
    for frame in (local, local.orderBy("id").cache(), local.coalesce(1)):
        scored = model.transform(frame)
        assert_array_equal([row.prediction for row in scored.collect()], expected)
        assert metric_of(scored, "numOutputRows") == 1200
        assert scored.rdd.getNumPartitions() == frame.rdd.getNumPartitions()
    spark.catalog.clearCache()


@pytest.mark.every_spark
def test_a_python_udf_reads_scores_from_batches(model, frame, rows, predict):
    doubled = udf(lambda value: 2 * value, "double")("prediction").alias("own")
    scored = model.transform(frame).select("id", doubled)
    assert_array_equal(by_id(scored).own, 2 * predict(rows))
    assert metric_of(scored, "numOutputRows") == ROWS


@pytest.mark.every_spark
def test_scores_can_prune_partitions_and_be_the_key_of_a_join(spark, model, frame, tmp_path):
    spark.range(40).selectExpr("id % 4 AS id", "id AS n").write.partitionBy("id").parquet(
        str(tmp_path / "facts")
    )
    chosen = (
        model.transform(frame).where("prediction > -1e9 AND id < 2").select(col("id").cast("int"))
    )
    joined = spark.read.parquet(str(tmp_path / "facts")).join(broadcast(chosen), "id")
    assert len(joined.collect()) == 20
    assert "dynamicpruningexpression(id" in plan_of(joined)

    pairs = model.transform(frame.crossJoin(spark.range(9).toDF("key")))
    # From 4.3 on, Spark itself moves no filter on a UDF's result into a join.
    is_key = pyspark.__version__ < "4.3"
    assert ("HashJoin" in plan_of(pairs.where("bigint(prediction) = key"))) == is_key


def test_cached_scores_and_a_subquery_of_scores(spark, model, frame, rows, predict):
    scored = model.transform(frame.cache())
    scored.createOrReplaceTempView("scored")
    query = "SELECT id FROM scored WHERE prediction = (SELECT max(prediction) FROM scored)"
    best = rows.id[predict(rows) == predict(rows).max()]
    assert list(by_id(spark.sql(query)).id) == list(best)
    assert_array_equal(by_id(scored.cache()).prediction, predict(rows))
    spark.catalog.clearCache()
