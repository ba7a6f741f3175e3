"""Times calls within this process."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Timed:
    seconds: float
    result: Any


def timed(run: Callable[[], Any]) -> Timed:
    start = time.perf_counter()
    result = run()
    return Timed(time.perf_counter() - start, result)


def repeated(run: Callable[[], Any], options: argparse.Namespace, is_on_jvm: bool) -> list[Timed]:
    """Runs `repeats` times, or until the runs together have taken more than `patience` seconds.

    The JVM first gets a run off the clock, in which it compiles its loops.
    """
    if is_on_jvm:
        run()
    runs: list[Timed] = []
    while len(runs) < options.repeats and sum(own.seconds for own in runs) <= options.patience:
        runs.append(timed(run))
    return runs
