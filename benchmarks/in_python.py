"""Times what Python adds: a NumPy objective to a round, and `load_local` to one row."""

import argparse
import math
import statistics
import tempfile
import time
import timeit
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from pyspark.sql import SparkSession

import parquet
from figures import marked, table
from lightgbm_spark import LightGBMClassifier
from machine import hardware
from on_spark import local_session
from workloads import FLIGHTS, ORDERED, TALL, Workload, training_rows

ROUNDS = 30


def logistic(log: Path) -> Callable[[Any, Any], tuple[Any, Any]]:
    """Returns the objective `binary`, which notes when each of its calls began and ended."""

    def gradients(scores: Any, rows: Any) -> tuple[Any, Any]:
        start = time.perf_counter()
        shares = 1 / (1 + np.exp(-scores))
        result = shares - rows.get_label(), shares * (1 - shares)
        with log.open("a") as file:
            print(start, time.perf_counter(), file=file)
        return result

    return gradients


def objective(spark: SparkSession, options: argparse.Namespace, scratch: Path) -> list[str]:
    workload, log = TALL.scaled(options.scale), scratch / "calls"
    frame = parquet.read(spark, workload, options.data or scratch, as_vector=False)
    stage = LightGBMClassifier(featuresCols=["*"], deviceType=options.device, showProgress=False)
    stage.setParams(numIterations=ROUNDS, boostFromAverage=False).fit(frame)  # It warms the JVM up.
    built_in = 1000 * stage.fit(frame).getTrainingReport().seconds["boost"] / ROUNDS
    stage.setFobj(logistic(log)).fit(frame)
    calls = 1000 * np.loadtxt(log)
    own = statistics.median(end - start for start, end in calls)
    # The function's time varies much with NumPy's allocations, so the rest is timed apart from it.
    whole = own + statistics.median(later - end for (_, end), (later, _) in pairwise(calls))
    aim = 1.5 * own + 20
    figures = [
        *map(marked, (built_in, whole, own)),
        marked(whole - built_in, -math.inf, aim),
        marked(aim),
    ]
    return [f"{workload.rows:,}", *figures]


def one_row(spark: SparkSession, workload: Workload) -> list[str]:
    made = training_rows(workload.with_rows(5000))
    rows = pandas.DataFrame(made.x, columns=parquet.column_names(workload), dtype=float)
    strings = [rows.columns[at] for at in workload.categorical]
    rows = rows.astype(dict.fromkeys(strings, str)).copy()
    frame = spark.createDataFrame(rows.assign(label=made.y))
    model = LightGBMClassifier(featuresCols=["*"], showProgress=False).fit(frame)
    local, booster = model.toLocal(), model.toBooster()
    raw, coded = rows.head(1), rows.head(1).astype(dict.fromkeys(strings, "category"))

    def milliseconds(call: Callable[[], object]) -> float:
        return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=500))

    ours = milliseconds(lambda: local.predict_proba(raw))
    theirs = milliseconds(lambda: booster.predict(coded))
    return [workload.name, marked(ours), marked(theirs), marked(ours / theirs, most=1.5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--scale", type=float, default=1, help="a factor for the objective's rows")
    add("--data", type=Path, help="a folder that keeps the Parquet files between runs")
    add("--heap", default="8g", help="of Spark")
    options = parser.parse_args()

    spark = local_session(options.heap)
    print(f"On {hardware()}:\n")
    with tempfile.TemporaryDirectory() as scratch:
        header = ["Rows", "Built-in round", "Round with `fobj`", "The function", "Added", "Aim"]
        print(table(header, [objective(spark, options, Path(scratch))]), flush=True)
    header = ["One row of", "`load_local`", "`Booster.predict`", "Ratio"]
    print("\n" + table(header, [one_row(spark, own) for own in (FLIGHTS, TALL, ORDERED)]))


if __name__ == "__main__":
    main()
