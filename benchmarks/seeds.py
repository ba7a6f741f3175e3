"""Compares the held-out losses of quantized boosting over several seeds of its rounding."""

import argparse
import statistics
from dataclasses import replace
from pathlib import Path

from boost_jobs import JOBS, Job
from boost_libraries import Library, open_library
from quality import held_out_loss


def loss_of(library: Library, job: Job, mode: str, seed: int) -> float:
    training = library.start(replace(job, params=job.params | {"seed": seed}), mode)
    for _ in range(job.rounds + 1):
        training.boost()
    return held_out_loss(job.workload, job.settings["objective"], training.predict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, jobs = parser.add_argument, {job.name: job for job in JOBS}
    add("name", choices=["ours", "LightGBM"])
    add("jobs", nargs="+", choices=jobs)
    add("--library", type=Path, help="our lib_lightgbm.so, if not the one from build-native")
    add("--seeds", type=int, default=10)
    options = parser.parse_args()
    for job in (jobs[name] for name in options.jobs):
        library = open_library(options.name, job.workload, "metric" in job.params, options.library)
        mode = f"{options.name}, quantized"
        losses = [loss_of(library, job, mode, seed + 1) for seed in range(options.seeds)]
        error = statistics.stdev(losses) / len(losses) ** 0.5
        summary = f"{statistics.mean(losses):.4f} ± {error:.4f}"
        print(f"{job.name}: {summary}, from {min(losses):.4f} to {max(losses):.4f}", flush=True)


if __name__ == "__main__":
    main()
