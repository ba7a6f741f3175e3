"""A workload's training rows as Parquet files, which are kept for later runs.

The categories of `clicks` become strings of up to ten digits, with Parquet's dictionaries.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import FloatType, StructType
from scipy import sparse

from workloads import CLICKS, HASHED, Rows, Workload


def column_names(workload: Workload) -> list[str]:
    return [f"f{column}" for column in range(workload.columns)]


def read(spark: SparkSession, workload: Workload, data: Path, as_vector: bool) -> DataFrame:
    """Dense rows are stored as columns, of which a VectorAssembler makes the vector."""
    folder = str(_written(workload, data))
    if workload.make is HASHED.make:
        schema = StructType().add("features", VectorUDT()).add("label", FloatType())
        return spark.read.schema(schema).parquet(folder)
    frame = spark.read.parquet(folder)
    if not as_vector:
        return frame
    names = column_names(workload)
    assembler = VectorAssembler(inputCols=names, outputCol="features", handleInvalid="keep")
    return assembler.transform(frame).select("features", "label")


def read_repeatedly(spark: SparkSession, workload: Workload, data: Path, copies: int) -> DataFrame:
    """A long table whose files are links to those of a shorter one."""
    written = _written(workload, data)
    folder = written.with_name(f"{written.name}-times-{copies}")
    if not folder.exists():
        folder.mkdir()
        for copy, part in product(range(copies), written.glob("*.parquet")):
            (folder / f"{copy}-{part.name}").hardlink_to(part)
    return spark.read.parquet(str(folder))


def _written(workload: Workload, data: Path) -> Path:
    folder = data / f"{workload.name}-{workload.rows}"

    def write(rows: range) -> None:
        table = _table(workload, workload.part(rows))
        strings = [field.name for field in table.schema if field.type == pa.string()]
        pq.write_table(table, folder / f"{rows.start:012}.parquet", use_dictionary=strings)

    if not (folder / "_SUCCESS").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(write, workload.parts()))
        (folder / "_SUCCESS").touch()
    return folder


def _table(workload: Workload, rows: Rows) -> pa.Table:
    if not sparse.issparse(rows.x):
        columns = list(rows.x.T.copy())
        for at in workload.categorical if workload.make is CLICKS.make else ():
            columns[at] = pa.array(columns[at].astype(np.int64) * 2654435761 % 2**32).cast("string")
        return pa.table([*columns, rows.y], names=[*column_names(workload), "label"])
    count, starts = len(rows.y), rows.x.indptr.astype(np.int32)
    fields = {
        "type": np.zeros(count, np.int8),
        "size": np.full(count, workload.columns, np.int32),
        "indices": pa.ListArray.from_arrays(starts, rows.x.indices.astype(np.int32)),
        "values": pa.ListArray.from_arrays(starts, rows.x.data.astype(np.float64)),
    }
    vectors = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    return pa.table({"features": vectors, "label": rows.y})
