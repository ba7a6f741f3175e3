"""On Spark's default heap of 1 GB, what is large trains or is refused, and the session lives."""

import re

from programs import IMPORT, session
from support import printed, run_python

LARGE_MODELS = """
    rows = spark.range(0, 2500, 1, 2).selectExpr("hash(id) AS x", "hash(id, 1) / 1e9 AS label")

    def fit(trees):
        return lightgbm_spark.LightGBMRegressor(
            featuresCols=["x"], numIterations=trees, numLeaves=1000, minDataInLeaf=1,
            minDataPerBin=1, maxBin=2500, learningRate=0.001, numThreads=1, checkpointPath="kept",
            passThroughArgs="force_col_wise=true",
        ).fit(rows)

    for trees in (1500, 3000):
        try:
            fit(trees)
        except lightgbm_spark.InvalidInputError as refusal:
            print(f"{trees}:", refusal)
    model = fit(900)
    model.save("model")
    loaded = lightgbm_spark.LightGBMRegressionModel.load("model")
    print("bytes:", len(loaded.getNativeModel()))
    print("scored:", loaded.transform(rows.limit(100)).where("prediction != 0").count())
"""


def test_a_model_trains_up_to_the_limit_and_is_refused_early_past_it(tmp_path):
    output = run_python(tmp_path, IMPORT, session(), LARGE_MODELS)
    for trees in (1500, 3000):
        refusal = printed(output, str(trees))
        assert "Set spark.driver.memory to at least" in refusal
        assert int(re.match(r"After (\d+) iterations", refusal)[1]) < 400
    assert int(printed(output, "bytes")) > 80 << 20
    assert printed(output, "scored") == "100"


def test_four_columns_of_a_million_strings_train(tmp_path):
    fit = """
        words = [f"IF(id % 50 = 0, 'common', md5(string(id + {at}))) AS s{at}" for at in range(4)]
        rows = spark.range(0, 1_020_000, 1, 4).selectExpr(*words, "int(id % 50 = 0) AS label")
        stage = lightgbm_spark.LightGBMClassifier(featuresCols=rows.columns[:4], numIterations=30)
        model = stage.fit(rows)
        print("strings:", model.toBooster().pandas_categorical)
        print("wrong:", model.transform(rows.limit(5000)).where("prediction != label").count())
    """
    output = run_python(tmp_path, IMPORT, session(), fit)
    assert printed(output, "wrong") == "0"
    assert len(printed(output, "strings")) < 100
