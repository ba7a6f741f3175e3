"""Times whole fits on the CPU: ours beside plain LightGBM, SynapseML and MLlib."""

import argparse
import math
import multiprocessing
import os
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psutil
import pyspark

from cpu_libraries import LIBRARIES, Setup
from figures import marked, table
from machine import Unavailable
from on_spark import TREES
from quality import held_out_loss
from timing import repeated
from workloads import HASHED, TALL, Workload

WARM_UP_ROWS, WARM_UP_TREES = 20_000, 2


@dataclass(frozen=True)
class Job:
    """`aims` has the least that each peer's time should be, divided by ours."""

    workload: Workload
    aims: dict[str, float]


@dataclass(frozen=True)
class Outcome:
    seconds: float
    loss: float


JOBS = {
    "tall": Job(TALL.with_rows(2_000_000), {"LightGBM": 1 / 1.3, "SynapseML": 1, "MLlib": 1}),
    "hashed": Job(HASHED, {"LightGBM": 1 / 1.5}),
}


def time_fits(name: str, workload: Workload, options: argparse.Namespace) -> Outcome:
    library = LIBRARIES[name]
    with tempfile.TemporaryDirectory() as data:
        setup = Setup(Path(data), options.heap)
        library.prepare(workload.with_rows(min(WARM_UP_ROWS, workload.rows)), setup)(WARM_UP_TREES)
        runs = repeated(partial(library.prepare(workload, setup), TREES), options, is_on_jvm=False)
    loss = held_out_loss(workload, workload.task, partial(library.predict, runs[-1].result))
    return Outcome(statistics.median(run.seconds for run in runs), loss)


def descendants() -> list[psutil.Process]:
    return list(psutil.Process().children(recursive=True))


def peak_gib(running: Future[Outcome]) -> float:
    """Waits for `running`, and returns the most memory that the descendants held together."""
    peak = 0
    while wait([running], timeout=0.1).not_done:
        with suppress(psutil.Error):
            peak = max(peak, sum(own.memory_info().rss for own in descendants()))
    return peak / 2**30


def measure(name: str, workload: Workload, options: argparse.Namespace) -> tuple[Outcome, float]:
    """Runs the library in a process of its own, and returns its peak of memory too."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        running = process.submit(time_fits, name, workload, options)
        memory, family = peak_gib(running), descendants()
    psutil.wait_procs(family, timeout=30)  # A JVM ends a little after its Python.
    return running.result(), memory


def compare(name: str, job: Job, options: argparse.Namespace) -> Iterator[list[str]]:
    workload = job.workload.scaled(options.scale)
    ours, memory = measure("ours", workload, options)
    yield [name, "ours", marked(ours.seconds), "", "", f"{ours.loss:.4f}", marked(memory)]
    for peer, aim in job.aims.items():
        if peer in options.skip:
            continue
        try:
            theirs, memory = measure(peer, workload, options)
        except Unavailable as reason:
            yield [name, peer, str(reason)]
            continue
        figures = [marked(theirs.seconds), marked(theirs.seconds / ours.seconds, least=aim)]
        yield [name, peer, *figures, marked(aim), f"{theirs.loss:.4f}", marked(memory)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    add("--skip", nargs="+", choices=list(LIBRARIES)[1:], default=[], help="peers to leave out")
    add("--repeats", type=int, default=3)
    add("--patience", type=float, default=math.inf, help="seconds after which none is repeated")
    add("--scale", type=float, default=1, help="a factor for the rows")
    add("--heap", default="9g", help="of Spark")
    options = parser.parse_args()
    rows = []
    for name in options.jobs:
        for row in compare(name, JOBS[name], options):
            print("Ran", *row, file=sys.stderr, flush=True)
            rows.append(row)
    print(f"On {os.cpu_count()} cores, Spark {pyspark.__version__}:\n")
    print(table(["Job", "Library", "Seconds", "Ratio", "Aim", "Loss", "GiB"], rows))


if __name__ == "__main__":
    main()
