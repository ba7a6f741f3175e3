"""Times a `cpu` fit alone, and while a second application runs the same fit on the same cores."""

import argparse
import multiprocessing
import os
import statistics
import tempfile
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import parquet
from figures import marked, table
from on_spark import TREES, local_session, our_stage
from timing import timed
from workloads import TALL


def application(
    is_first: bool, options: argparse.Namespace, data: Path, step: Barrier, times: "Queue[float]"
) -> None:
    """Both applications warm up in turn. The first then fits alone, and then both do."""
    workload = TALL.with_rows(options.rows)
    frame = parquet.read(local_session("2g"), workload, data / str(is_first), as_vector=False)
    stage = our_stage("cpu", workload, parquet.column_names(workload), TREES)
    stage.setNumThreads(os.cpu_count())
    for has_turn in (is_first, not is_first):
        step.wait()
        if has_turn:
            stage.fit(frame)
    for has_turn in [is_first] * options.repeats + [True] * options.repeats:
        step.wait()
        if has_turn:
            times.put(timed(lambda: stage.fit(frame)).seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    spawning = multiprocessing.get_context("spawn")
    step, times = spawning.Barrier(2), spawning.Queue()
    with tempfile.TemporaryDirectory() as data:
        pair = [
            spawning.Process(target=application, args=(is_first, options, Path(data), step, times))
            for is_first in (True, False)
        ]
        for process in pair:
            process.start()
        alone, together = (
            statistics.median(times.get(timeout=3600) for _ in range(count * options.repeats))
            for count in (1, 2)
        )
        for process in pair:
            process.join()
    figures = [marked(alone), marked(together), marked(together / alone, most=2.5)]
    header = ["Cores", "Rows", "Alone", "Together", "Ratio"]
    print(table(header, [[str(os.cpu_count()), f"{options.rows:,}", *figures]]))


if __name__ == "__main__":
    main()
