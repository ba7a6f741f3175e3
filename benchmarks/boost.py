"""Times the rounds of boosting on one GPU: our learner beside XGBoost and Falcata."""

import argparse
import contextlib
import multiprocessing
import statistics
import sys
import time
import traceback
from dataclasses import replace
from fnmatch import fnmatch
from itertools import groupby
from multiprocessing.connection import Connection
from pathlib import Path

import boost_report
from boost_jobs import JOBS, Job
from boost_libraries import MODES, Library, open_library
from boost_report import Outcome, Results
from machine import Unavailable, gpu_name
from quality import held_out_loss
from workloads import training_rows


def time_job(library: Library, job: Job, mode: str, options: argparse.Namespace) -> Outcome:
    """The first round is off the clock, because every library finishes its set-up in it."""
    is_on_gpu = not mode.startswith("LightGBM") and gpu_name() != ""

    def clock() -> float:
        if is_on_gpu:
            import cupy

            cupy.cuda.runtime.deviceSynchronize()
        return time.perf_counter()

    seconds: list[float] = []
    while True:
        training = library.start(job, mode)
        training.boost()
        start = clock()
        for _ in range(job.rounds):
            training.boost()
        seconds.append(clock() - start)
        if len(seconds) == options.repeats or sum(seconds) > options.patience:
            loss = held_out_loss(job.workload, job.settings["objective"], training.predict)
            return Outcome(statistics.median(seconds), len(seconds), loss)
        del training  # This frees its memory on the GPU before the next one takes any.


def serve(pipe: Connection, name: str, jobs: list[Job], options: argparse.Namespace) -> None:
    """Bins the rows in a process of its own, and then times one job for each request."""
    watches = any("metric" in job.params for job in jobs)
    library = open_library(name, jobs[0].workload, watches, options.library)
    pipe.send(None)
    while True:
        at, mode = pipe.recv()
        try:
            pipe.send(time_job(library, jobs[at], mode, options))
        except Unavailable as reason:
            pipe.send(Outcome(failure=str(reason)))
        except Exception:
            traceback.print_exc()
            pipe.send(Outcome(failure="fails"))


def ask(pipe: Connection, request: tuple[int, str]) -> Outcome:
    try:
        pipe.send(request)
        outcome: Outcome = pipe.recv()
    except (EOFError, OSError):
        return Outcome(failure="dies")
    return outcome


def run_together(jobs: list[Job], options: argparse.Namespace, results: Results) -> None:
    """Runs jobs that share their rows. The libraries bin at once, and are then timed in turn."""
    training_rows(jobs[0].workload)  # Once for all libraries, which inherit it.
    forking = multiprocessing.get_context("fork")
    servers = {}
    for name in options.libraries:
        near, far = forking.Pipe()
        process = forking.Process(target=serve, args=(far, name, jobs, options))
        process.start()
        far.close()
        servers[name] = near, process
    for pipe, _ in servers.values():
        with contextlib.suppress(EOFError):  # A library that died in binning dies in every job.
            pipe.recv()

    for at, job in enumerate(jobs):
        print(f"Running {job.name}", file=sys.stderr, flush=True)
        for name, (pipe, _) in servers.items():
            for mode in MODES[name]:
                results.outcomes.setdefault(job.name, {})[mode] = ask(pipe, (at, mode))
    for _, process in servers.values():
        process.terminate()
        process.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = ", ".join(job.name for job in JOBS)
    add("jobs", nargs="*", default=["*"], help=f"patterns such as 'higgs/*', for: {names}")
    add("--libraries", nargs="+", choices=MODES, default=["ours", "XGBoost", "Falcata"])
    add("--library", type=Path, help="our lib_lightgbm.so, if not the one from build-native")
    add("--repeats", type=int, default=3)
    add("--patience", type=float, default=1, help="seconds after which a job is not repeated")
    add("--scale", type=float, default=1, help="a factor for the rows")
    add("--results", type=Path, help="a JSON file whose outcomes are replaced as they are measured")
    options = parser.parse_args()
    chosen = [job for job in JOBS if any(fnmatch(job.name, own) for own in options.jobs)]
    if not chosen and not options.results:
        parser.error(f"no job is called {' or '.join(options.jobs)}")

    results = Results.load(options.results)
    for workload, jobs in groupby(chosen, lambda job: job.workload):
        scaled = workload.scaled(options.scale)
        run_together([replace(job, workload=scaled) for job in jobs], options, results)
        if "ours" in options.libraries:
            results.gpu = gpu_name()
        if options.results:
            results.save(options.results)
    print(boost_report.tables(results))


if __name__ == "__main__":
    main()
