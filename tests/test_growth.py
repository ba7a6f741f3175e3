"""More rows than fit into the heap."""

from programs import IMPORT, session
from support import printed, run_python


def test_rows_beyond_the_heap_spill_and_none_reach_the_driver(tmp_path):
    settings = {"spark.driver.memory": "500m", "spark.driver.maxResultSize": "200k"}
    fit = """
        names = [f"x{at}" for at in range(40)]
        cells = [f"hash(id, {at}) / 2e9 AS {name}" for at, name in enumerate(names)]
        rows = spark.range(0, 2_400_000, 1, 2).selectExpr(*cells).selectExpr("*", "x0 > 0 AS up")
        rows = rows.withColumn("label", rows["up"].cast("int"))
        model = lightgbm_spark.LightGBMClassifier(featuresCols=names, numIterations=2).fit(rows)
        print("rows:", model.getTrainingReport().workers[0].rows)
        print("wrong:", model.transform(rows.limit(9000)).where("prediction != label").count())
    """
    # The cells are doubles, and so take 768 MB.
    output = run_python(tmp_path, IMPORT, session(**settings), fit)
    assert "to disk instead" in output
    assert (printed(output, "rows"), printed(output, "wrong")) == ("2400000", "0")
