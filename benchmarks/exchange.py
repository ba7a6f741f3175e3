"""What workers send for a tree, by rows and by columns, and from that the time on many GPUs.

All workers share GPU 0 of this machine, which changes neither their bytes nor their exchanges.
"""

import argparse
import math
from dataclasses import dataclass

from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.functions import expr

from lightgbm_spark import LightGBMRegressor, TrainingReport

TREES = 20
GIGABITS = (10, 100)
# Assumed: a round trip over TCP with a wait for the GPU, and a copy from and to its memory.
SECONDS_PER_EXCHANGE = 100e-6
COPIED_BYTES_PER_SECOND = 10e9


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
            .selectExpr("id", "x", f"x[0] + x[1] + {signal} + 0.3 * randn(0) AS label")
            .localCheckpoint()
        )


SHAPES = {
    "tall": Shape(10_000_000, 28, 1 << 20),
    "wide": Shape(1_000_000, 380, 1 << 20),
    "discrete": Shape(400_000, 2376, 5),
}


def fit(frame: DataFrame, workers: int, split: str = "data_parallel") -> TrainingReport:
    stage = LightGBMRegressor(
        deviceType="cuda",
        passThroughArgs="gpu_device_id=0 histogram_pool_size=800",
        numTasks=workers,
        parallelism=split,
        numIterations=TREES,
        numLeaves=255,
        binSampleCount=20_000,
    )
    model = stage.fit(frame.withColumn("features", array_to_vector(frame["x"])))
    report: TrainingReport = model.getTrainingReport()
    return report


def seconds_per_tree(frame: DataFrame) -> float:
    return fit(frame, 1).seconds["boost"] / TREES


def measure(name: str, shape: Shape, spark: SparkSession, counts: list[int]) -> None:
    frame = shape.frame(spark)
    seconds_per_tree(frame.limit(10_000))  # A warm-up.
    alone = 1000 * seconds_per_tree(frame)
    print(f"| {name} | | 1 | | | {alone:.1f} | {alone:.0f} | {alone:.0f} |", flush=True)
    for split, word in (("data_parallel", "rows"), ("feature_parallel", "columns")):
        for count in (count for count in counts if word == "rows" or count <= shape.columns):
            workers = fit(frame, count, split).workers
            sent = max(worker.bytesSent for worker in workers) / TREES
            exchanges = workers[0].exchanges / TREES
            share = (
                frame.where(f"id % {count} = 0")
                if word == "rows"
                else frame.withColumn("x", expr(f"slice(x, 1, {math.ceil(shape.columns / count)})"))
            )
            own = seconds_per_tree(share)
            fixed = own + exchanges * SECONDS_PER_EXCHANGE + 2 * sent / COPIED_BYTES_PER_SECOND
            estimates = " | ".join(f"{1000 * (fixed + 8e-9 * sent / g):.0f}" for g in GIGABITS)
            print(
                f"| {name} | {word} | {count} | {sent / 1e6:.1f} | {exchanges:.0f} | "
                f"{1000 * own:.1f} | {estimates} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--workers", nargs="+", type=int, default=[2, 4, 16, 64])
    parser.add_argument("--scale", type=float, default=1, help="a factor for the rows")
    parser.add_argument("--memory", default="40g", help="of the JVM")
    options = parser.parse_args()
    spark = (
        SparkSession.builder.master(f"local[{max(options.workers)}]")
        .config("spark.driver.memory", options.memory)
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    print("| Data | Split | Workers | MB | Exchanges | Own ms | ms, 10 Gbit/s | ms, 100 Gbit/s |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for name in options.shapes:
        full = SHAPES[name]
        shape = Shape(int(full.rows * options.scale), full.columns, full.values)
        measure(name, shape, spark, options.workers)


if __name__ == "__main__":
    main()
