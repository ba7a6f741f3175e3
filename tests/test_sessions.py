"""Sessions that are set up or ended in unusual ways."""

import pyspark
import pytest

from programs import FIT, IMPORT, ROWS, session
from support import printed, run_python

if tuple(map(int, pyspark.__version__.split(".")[:2])) >= (4, 3):

    @pytest.mark.every_spark
    def test_tasks_may_take_a_fraction_of_a_core(tmp_path):
        output = run_python(tmp_path, IMPORT, session(**{"spark.task.cpus": "0.5"}), ROWS, FIT)
        assert printed(output, "wrong") == "0"


def test_a_fit_says_that_its_session_was_stopped(tmp_path):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        from pathlib import Path
        import time

        rows = spark.range(0, 5000, 1, 2).selectExpr("hash(id) AS x", "hash(id, 1) / 1e9 AS label")
        stage = lightgbm_spark.LightGBMRegressor(
            featuresCols=["x"], numIterations=10**5, numLeaves=2, checkpointPath="kept",
            checkpointInterval=50,
        )
        fit = ThreadPoolExecutor().submit(stage.fit, rows)
        while not fit.done() and not any(Path("kept").glob("*/round-*")):
            time.sleep(0.01)
        spark.stop()
        print("error:", repr(str(fit.exception())))
    """
    output = run_python(tmp_path, IMPORT, session(), program)
    assert "SparkSession was stopped" in printed(output, "error")


def test_the_worker_is_not_sent_the_rows_of_a_frame_that_the_driver_made(tmp_path):
    program = """
        rows = [(at % 7, at % 2, str(at) * 2000) for at in range(1000, 1400)]
        frame = spark.sparkContext.parallelize(rows, 8).toDF("x int, label int, text string")
        lightgbm_spark.LightGBMClassifier(featuresCols=["x"], numIterations=1).fit(frame)
        spark.sparkContext.parallelize([bytes(5 << 20)], 1).count()
    """
    # Spark warns of a task of over 1,000 KiB, such as the last one. All rows take 3,200 KiB.
    output = run_python(tmp_path, IMPORT, session(), program)
    assert output.count("task of very large size") == 1
