"""The tables and plans on which whole fits are timed, each with its aim."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pyspark.ml.feature import StandardScaler
from pyspark.sql import DataFrame, SparkSession

import parquet
from machine import Unavailable
from on_spark import TREES
from workloads import CLICKS, DISCRETE, HASHED, ORDERED, TALL, Workload


@dataclass(frozen=True)
class Tables:
    spark: SparkSession
    data: Path
    scale: float

    def read(self, workload: Workload, as_vector: bool = False) -> DataFrame:
        return parquet.read(self.spark, workload.scaled(self.scale), self.data, as_vector)


@dataclass(frozen=True)
class Job:
    """A fit should take at most `scans` times the scan, plus its boosting, plus `spare_seconds`."""

    name: str
    workload: Workload
    frame: Callable[[Tables, Workload], DataFrame] = Tables.read
    has_vectors: bool = False
    scans: float = 1.5
    spare_seconds: float = 0.5
    trees: int = TREES

    @property
    def names(self) -> list[str] | None:
        return None if self.has_vectors else parquet.column_names(self.workload)


def _computed(tables: Tables, workload: Workload) -> DataFrame:
    frame = tables.read(workload)
    return frame.withColumn("f0", frame["f0"] * 2)


def _joined(tables: Tables, workload: Workload) -> DataFrame:
    labels = tables.spark.range(2).selectExpr("float(id) AS label", "id AS other")
    return tables.read(workload).join(labels, "label")


def _scaled(tables: Tables, workload: Workload) -> DataFrame:
    frame = tables.read(workload, as_vector=True).withColumnRenamed("features", "raw")
    scaler = StandardScaler(inputCol="raw", outputCol="features").fit(frame.limit(1000))
    return scaler.transform(frame).select("features", "label")


def _from_delta(tables: Tables, workload: Workload) -> DataFrame:
    if "delta" not in (tables.spark.conf.get("spark.sql.extensions", None) or ""):
        raise Unavailable("needs a Spark with Delta Lake")
    folder = tables.data / f"delta-{workload.scaled(tables.scale).rows}"
    tables.read(workload).write.format("delta").mode("ignore").save(str(folder))
    return tables.spark.read.format("delta").load(str(folder))


JOBS = [
    Job("tall", TALL),
    Job("tall/computed", TALL, _computed),
    Job("tall/joined", TALL, _joined),
    Job("tall/scaled", TALL, _scaled, has_vectors=True),
    Job("tall/cached", TALL, lambda tables, workload: tables.read(workload).cache()),
    Job("tall/delta", TALL, _from_delta),
    Job("ordered", ORDERED),
    Job("large/tall", TALL.with_rows(100_000_000)),
    Job("large/discrete", DISCRETE),
    Job("strings", CLICKS.with_rows(20_000_000), scans=0, spare_seconds=6),
    Job("sparse", HASHED.with_rows(4_000_000), has_vectors=True, spare_seconds=math.inf, trees=20),
    Job("small", TALL.with_rows(5000), scans=0, spare_seconds=0.1),
]
