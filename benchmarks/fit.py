"""Times whole fits through Spark on one GPU, beside the time in which Spark reads their rows."""

import argparse
import math
import re
import statistics
import sys
import tempfile
import threading
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame

from figures import marked, table
from fit_jobs import JOBS, Job, Tables
from machine import Unavailable, hardware
from on_spark import local_session, our_stage, xgboost_stage
from timing import Timed, repeated, timed
from workloads import training_rows

PHASES = ("plan", "read", "findBins", "bin", "load", "boost", "verify")


def median(run: Callable[[], Any], options: argparse.Namespace) -> Timed:
    runs = repeated(run, options, is_on_jvm=True)
    middle = statistics.median_low(own.seconds for own in runs)
    return next(own for own in runs if own.seconds == middle)


def scan(frame: DataFrame) -> None:
    """Drains Spark's batches of columns where the plan has them, and else its internal rows."""
    settings = frame.sparkSession.conf
    settings.set("spark.sql.codegen.maxFields", str(1 << 20))  # Or wide files give no batches.
    query = frame.select("*")._jdf.queryExecution()
    if query.sparkPlan().supportsColumnar():
        query.sparkPlan().executeColumnar().count()
        settings.unset("spark.sql.codegen.maxFields")
    else:
        settings.unset("spark.sql.codegen.maxFields")
        frame.select("*")._jdf.queryExecution().toRdd().count()


def stage_of(job: Job, options: argparse.Namespace) -> Any:
    return our_stage(options.device, job.workload, job.names, job.trees)


def first_fit(tables: Tables, options: argparse.Namespace) -> str:
    """Spark's own first scan comes before the fit, so that its one-off costs are not counted."""
    frame, stage = JOBS[0].frame(tables, JOBS[0].workload), stage_of(JOBS[0], options)
    scan(frame)
    first, warm = timed(lambda: stage.fit(frame)), median(lambda: stage.fit(frame), options)
    print("Ran first:", first.result.getTrainingReport().seconds, file=sys.stderr, flush=True)
    extra = marked(first.seconds - warm.seconds, most=2)
    return (
        f"The JVM's first fit takes {first.seconds:.2f} s, which is {extra} s more than a warm one."
    )


def further_fits(tables: Tables, options: argparse.Namespace) -> str:
    stage = stage_of(JOBS[0], options)
    frame = tables.read(JOBS[0].workload.with_rows(100_000))
    grid = [{stage.learningRate: rate} for rate in (0.05, 0.1)] * 3
    fits = stage.fitMultiple(frame, grid)
    runs = [timed(lambda: next(fits)[1]) for _ in grid][1:]
    beyond = [own.seconds - own.result.getTrainingReport().seconds["boost"] for own in runs]
    extra = marked(statistics.median(beyond), most=0.1)
    return (
        f"Each further fit of a `fitMultiple` on 100,000 rows takes {extra} s beyond its boosting."
    )


def sparse_peer(options: argparse.Namespace) -> str:
    """XGBoost gets the rows in memory, and its first round is off the clock."""
    import xgboost

    (job,) = (own for own in JOBS if own.name == "sparse")
    rows = training_rows(job.workload.scaled(options.scale))
    matrix = xgboost.QuantileDMatrix(rows.x, rows.y)
    params = {"device": options.device, "objective": "binary:logistic", "max_depth": 8}
    booster = xgboost.Booster(params, [matrix])
    rounds = [timed(partial(booster.update, matrix, at)).seconds for at in range(job.trees + 1)]
    return f"XGBoost boosts {job.trees} trees on the sparse rows in {sum(rounds[1:]):.2f} s."


def peak_gib(spark: Any) -> float:
    """Returns the most memory that the JVM has held since the last call, heap and all."""
    process = Path("/proc", str(spark.sparkContext._gateway.proc.pid))
    (kib,) = re.findall(r"VmHWM:\s+(\d+)", (process / "status").read_text())
    (process / "clear_refs").write_text("5")
    return int(kib) / 2**20


def xgboost_seconds(job: Job, frame: DataFrame, limit: float) -> str:
    if "string" in dict(frame.dtypes).values():
        return "takes no strings"
    timer = threading.Timer(limit, frame.sparkSession.sparkContext.cancelAllJobs)
    timer.start()
    try:
        stage = xgboost_stage(job.workload, job.names, job.trees)
        return marked(timed(lambda: stage.fit(frame)).seconds)
    except Py4JJavaError as failure:
        if "cancellation of all jobs" not in str(failure):
            raise
        return f"over {limit:g}"
    finally:
        timer.cancel()


def row(job: Job, tables: Tables, options: argparse.Namespace) -> list[str]:
    try:
        frame, stage = job.frame(tables, job.workload), stage_of(job, options)
    except Unavailable as reason:
        return [job.name, str(reason)]
    scanned = median(lambda: scan(frame), options).seconds
    peak_gib(tables.spark)
    fit = median(lambda: stage.fit(frame), options)
    memory = peak_gib(tables.spark)
    phases = fit.result.getTrainingReport().seconds
    aim = job.scans * scanned + phases["boost"] + job.spare_seconds
    has_peer = any(fnmatch(job.name, own) for own in options.xgboost)
    theirs = xgboost_seconds(job, frame, options.xgboost_limit) if has_peer else ""
    frame.unpersist()
    figures = [marked(fit.seconds, most=aim), marked(aim if aim < math.inf else None)]
    parts = map(marked, [*(phases.get(name) for name in PHASES), memory])
    return [job.name, *figures, marked(scanned), theirs, *parts]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, ", ".join(job.name for job in JOBS)
    add("jobs", nargs="*", default=["*"], help=f"patterns for: first, search, sparse-peer, {names}")
    add("--device", choices=["cuda", "cpu"], default="cuda")
    add("--xgboost", nargs="+", default=[], help="the jobs that xgboost.spark runs too, once")
    add("--xgboost-limit", type=float, default=1200, help="seconds after which it is cancelled")
    add("--repeats", type=int, default=3)
    add("--patience", type=float, default=4, help="seconds after which a run is not repeated")
    add("--scale", type=float, default=1, help="a factor for the rows")
    add("--data", type=Path, help="a folder that keeps the Parquet files between runs")
    add("--heap", default="24g", help="of Spark")
    add("--memory-fraction", type=float, default=0.6, help="of the heap, for Spark's cache")
    options = parser.parse_args()

    def is_chosen(name: str) -> bool:
        return any(fnmatch(name, own) for own in options.jobs)

    print(f"On {hardware()}:\n")
    with tempfile.TemporaryDirectory() as scratch:
        spark = local_session(options.heap, memory_fraction=options.memory_fraction)
        tables = Tables(spark, options.data or Path(scratch), options.scale)
        if is_chosen("first"):
            print(first_fit(tables, options), flush=True)
        rows = []
        for job in filter(lambda own: is_chosen(own.name), JOBS):
            rows.append(row(job, tables, options))
            print("Ran", *rows[-1], file=sys.stderr, flush=True)
        if is_chosen("search"):
            print(further_fits(tables, options))
        if is_chosen("sparse-peer"):
            print(sparse_peer(options))
        print("\n" + table(["Job", "Fit", "Aim", "Scan", "xgboost.spark", *PHASES, "GiB"], rows))


if __name__ == "__main__":
    main()
