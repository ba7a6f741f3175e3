"""Runs whole fits of lightgbm-spark and its peers on the same data, and prints how they compare."""

import argparse
import math
import os
import sys
import tempfile
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import psutil
import pyspark

import report
from cases import CASES, Case
from trial import Setup, gpu_name, measure


def run(
    case: Case, setup: Setup, scale: float, skipped: list[str], earlier: report.Record | None
) -> report.Record:
    """A peer that is there for its quality alone keeps its earlier result if it is skipped."""
    workload = case.workload.scaled(scale)
    shape = f"{workload.rows:,} x {workload.columns:,}"
    known = earlier.results if earlier and earlier.shape == shape else {}
    results = {"ours": measure(case.ours, workload, setup)}
    for peer in case.peers:
        if not any(fnmatch(peer.contender.name, pattern) for pattern in skipped):
            own = setup if peer.target else replace(setup, repeats=1)
            data = (peer.workload or case.workload).scaled(scale)
            results[peer.contender.name] = measure(peer.contender, data, own)
        elif not peer.target and peer.contender.name in known:
            results[peer.contender.name] = known[peer.contender.name]
    parts = [gpu_name(), f"{os.cpu_count()} cores", f"Spark {pyspark.__version__}"]
    return report.Record(", ".join(filter(None, parts)), shape, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = ", ".join(case.name for case in CASES)
    add("cases", nargs="*", default=["*"], help=f"patterns such as 'fit/*', for: {names}")
    add("--skip", nargs="+", default=[], metavar="PEER", help="patterns of peers to leave out")
    add("--repeats", type=int, default=3)
    add("--patience", type=float, default=math.inf, help="seconds after which none is repeated")
    add("--scale", type=float, default=1, help="a factor for the rows")
    add("--data", type=Path, help="a folder that keeps the Parquet files between runs")
    add("--heap", default=f"{int(0.4 * psutil.virtual_memory().total) >> 30}g", help="of Spark")
    add("--results", type=Path, help="a JSON file whose cases are replaced as they are measured")
    add("--chart", type=Path, help="an SVG file to write")
    options = parser.parse_args()
    chosen = [case for case in CASES if any(fnmatch(case.name, own) for own in options.cases)]
    if not chosen and not options.results:
        parser.error(f"no case is called {' or '.join(options.cases)}")

    records = report.load(options.results) if options.results else {}
    with tempfile.TemporaryDirectory() as scratch:
        data = options.data or Path(scratch)
        setup = Setup(options.repeats, options.patience, data, options.heap)
        for case in chosen:
            print(f"Running {case.name}", file=sys.stderr, flush=True)
            records[case.name] = run(
                case, setup, options.scale, options.skip, records.get(case.name)
            )
            if options.results:
                report.save(records, options.results)
    print(report.tables(records))
    if options.chart:
        report.draw(records, options.chart)


if __name__ == "__main__":
    main()
