"""Times one contender on one workload, in a process of its own."""

import contextlib
import multiprocessing
import signal
import statistics
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pynvml
from sklearn import metrics

from workloads import Array, Workload, training_rows


@dataclass(frozen=True)
class Setup:
    """`patience` is the seconds after which a contender's runs are not repeated."""

    repeats: int
    patience: float
    data: Path
    heap: str


@dataclass(frozen=True)
class Run:
    seconds: float
    predict: Callable[[Any], Array]
    phases: dict[str, float] = field(default_factory=dict)


class Unavailable(Exception):
    """The contender cannot run here, and says why."""


@dataclass(frozen=True)
class Contender:
    """`runs` warms up, and then yields one timed run after the other."""

    name: str
    runs: Callable[[Workload, Setup], Iterator[Run]]
    is_in_memory: bool = False


@dataclass
class Result:
    """Memory is the peak beyond what was in use at the start; on the host, with all children."""

    seconds: list[float] = field(default_factory=list)
    phases: dict[str, float] = field(default_factory=dict)
    quality: dict[str, float] = field(default_factory=dict)
    host_bytes: int = 0
    gpu_bytes: int = 0
    failure: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def gpu_name() -> str:
    try:
        pynvml.nvmlInit()
        return str(pynvml.nvmlDeviceGetName(pynvml.nvmlDeviceGetHandleByIndex(0)))
    except pynvml.NVMLError:
        return ""


def measure(contender: Contender, workload: Workload, setup: Setup) -> Result:
    """A crash, such as that of a peer on data that it cannot take, becomes the result."""
    if contender.is_in_memory:
        training_rows(workload)  # Once for all contenders, which inherit it.
    gpu = pynvml.nvmlDeviceGetHandleByIndex(0) if gpu_name() else None

    def gpu_bytes() -> int:
        return int(pynvml.nvmlDeviceGetMemoryInfo(gpu).used) if gpu else 0

    before = psutil.Process().memory_info().rss, gpu_bytes()
    forking = multiprocessing.get_context("fork")
    answer, pipe = forking.Pipe(duplex=False)
    child = forking.Process(target=_answer, args=(pipe, contender, workload, setup))
    child.start()
    peaks, family = before, []

    while child.is_alive() and not answer.poll(0.1):
        with contextlib.suppress(psutil.Error):
            family = [psutil.Process(child.pid), *psutil.Process(child.pid).children(True)]
            now = sum(own.memory_info().rss for own in family), gpu_bytes()
            peaks = max(peaks[0], now[0]), max(peaks[1], now[1])
    child.join()
    psutil.wait_procs(family[1:], timeout=30)  # A JVM ends a little after its Python.
    if not answer.poll():
        code = child.exitcode or 0
        return Result(failure=f"dies with {signal.Signals(-code).name if code < 0 else code}")
    result: Result = answer.recv()
    result.host_bytes, result.gpu_bytes = peaks[0] - before[0], peaks[1] - before[1]
    return result


def _answer(pipe: Connection, contender: Contender, workload: Workload, setup: Setup) -> None:
    try:
        pipe.send(_repeat(contender, workload, setup))
    except Unavailable as reason:
        pipe.send(Result(failure=str(reason)))
    except Exception as error:
        traceback.print_exc()
        pipe.send(Result(failure=f"fails with {type(error).__name__}"))


def _repeat(contender: Contender, workload: Workload, setup: Setup) -> Result:
    runs: list[Run] = []
    for run in contender.runs(workload, setup):
        runs.append(run)
        if len(runs) == setup.repeats or sum(own.seconds for own in runs) > setup.patience:
            middle = sorted(runs, key=lambda own: own.seconds)[len(runs) // 2]
            return Result([own.seconds for own in runs], middle.phases, _quality(workload, run))
    raise AssertionError("A contender runs for as long as it is asked to.")


def _quality(workload: Workload, run: Run) -> dict[str, float]:
    test = workload.test()
    predicted = np.asarray(run.predict(test.x.astype(np.float32)), dtype=np.float64)
    if workload.task == "regression":
        return {"loss": metrics.mean_squared_error(test.y, predicted)}
    auc = metrics.roc_auc_score(test.y, predicted)
    return {"AUC": auc, "loss": metrics.log_loss(test.y, predicted)}
