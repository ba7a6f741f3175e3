"""What workers send for a tree, by rows and by columns, and how long the tree takes.

All workers share GPU 0 of this machine, which changes neither their bytes nor their exchanges.
"""

import argparse
import os
import sys
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import col

from figures import table
from lightgbm_spark import LightGBMRegressor

SPLITS = {
    "rows": ("data_parallel", ""),
    "rows, quantized": ("data_parallel", "use_quantized_grad=true"),
    "columns": ("feature_parallel", ""),
}


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    values: int

    def frame(self, spark: SparkSession) -> DataFrame:
        """Uniform columns, of which the label depends on 20."""
        cell = f"float(pmod(xxhash64(id, n), {self.values}) / {self.values} - 0.5)"
        signal = " + ".join(f"sin({n + 2} * x[{n}]) * x[{n + 10}]" for n in range(10))
        return (
            spark.range(self.rows)
            .selectExpr("id", f"transform(sequence(1, {self.columns}), n -> {cell}) AS x")
            .selectExpr("x", f"x[0] + x[1] + {signal} + 0.3 * randn(0) AS label")
            .select(array_to_vector(col("x")).alias("features"), "label")
        )


SHAPES = {
    "small": Shape(200_000, 28, 1 << 20),
    "tall": Shape(10_000_000, 28, 1 << 20),
    "wide": Shape(1_000_000, 380, 1 << 20),
    "discrete": Shape(400_000, 2376, 5),
}


def measure(name: str, frame: DataFrame, options: argparse.Namespace) -> list[list[str]]:
    """Returns a row of the table for each number of workers and each split."""
    stage = LightGBMRegressor(
        deviceType="cuda",
        passThroughArgs="gpu_device_id=0 histogram_pool_size=800",
        numLeaves=255,
        binSampleCount=20_000,
        showProgress=False,
    )
    cases = [(1, "rows"), *product(options.workers, SPLITS)]
    maps: list[Any] = [
        {stage.numTasks: workers, stage.numIterations: trees, **split_params(stage, split)}
        for workers, split in cases
        for trees in (options.trees, options.timed_trees)
    ]
    reports = (model.getTrainingReport() for _, model in stage.fitMultiple(frame, maps))
    rows = []
    for (workers, split), counted, timed in zip(cases, reports, reports, strict=True):
        sent = max(worker.bytesSent for worker in counted.workers) / options.trees / 1e6
        exchanges = counted.workers[0].exchanges / options.trees
        millis = 1000 * timed.seconds["boost"] / options.timed_trees
        traffic = [split, f"{sent:.1f}", f"{exchanges:.1f}"] if workers > 1 else [""] * 3
        rows.append([name, str(workers), *traffic, f"{millis:.1f}"])
        print("Ran", *rows[-1], counted.seconds, file=sys.stderr, flush=True)
    return rows


def split_params(stage: LightGBMRegressor, split: str) -> dict[Any, str]:
    parallelism, more = SPLITS[split]
    args = f"{stage.getPassThroughArgs()} {more}"
    return {stage.parallelism: parallelism, stage.passThroughArgs: args}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--workers", nargs="+", type=int, default=[2, 4])
    parser.add_argument("--trees", type=int, default=20, help="whose traffic is counted")
    parser.add_argument("--timed-trees", type=int, default=50)
    parser.add_argument("--scale", type=float, default=1, help="a factor for the rows")
    parser.add_argument("--memory", default="40g", help="of the JVM")
    options = parser.parse_args()
    spark = (
        SparkSession.builder.master(f"local[{max(*options.workers, os.cpu_count() or 1)}]")
        .config("spark.driver.memory", options.memory)
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    rows = []
    for name in options.shapes:
        shape = replace(SHAPES[name], rows=int(SHAPES[name].rows * options.scale))
        rows += measure(name, shape.frame(spark), options)
    print(table(["Data", "Workers", "Split", "MB", "Exchanges", "ms"], rows))


if __name__ == "__main__":
    main()
