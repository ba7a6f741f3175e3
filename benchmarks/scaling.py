"""How long a tree of a row split takes on many GPUs, from one GPU and an imitated network.

All workers first boost together on GPU 0, and replay.cu records what the first of them receives.
That one then has the GPU to itself, and boosts again on the recorded messages. It must grow the
trees of a single worker with all rows. This needs nvcc on the PATH.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from ctypes import byref, c_double, c_int
from dataclasses import replace
from pathlib import Path

import lightgbm

from boost_libraries import use_our_library
from figures import table
from native_worker import Table, Worker, call

TABLES = {
    "100M x 28": Table(4000, 28, 255),
    "800M x 28": Table(32_000, 28, 255),
    "8M x 2,376": Table(320, 2376, 5),
}
# For each transport, the microseconds of an exchange and the Gbit/s.
NETWORKS = {
    "nccl": [(0, float("inf")), (50, 100), (100, 100), (100, 25), (50, 5)],
    "jvm": [(0, float("inf")), (50, 5)],
}
_NEVER_FAILED = c_int(0)


def compiled_network(folder: str, is_on_host: bool) -> Path:
    library = Path(folder, "replay.so")
    compiler = "c++ -x c++ -fPIC" if is_on_host else "nvcc -arch=native -Xcompiler=-fPIC"
    source = Path(__file__).with_name("replay.cu")
    options = ["-std=c++20", "-O2", "-shared"]
    subprocess.run([*compiler.split(), *options, source, "-o", library], check=True)
    return library


def recorded(network: ctypes.CDLL, rows: Table, size: int, transport: str, trees: int) -> Worker:
    """Returns the first worker, after all have boosted together."""
    network.ReplayOpen(size)
    connected = threading.Barrier(size, action=network.ReplayErase)
    collectives = (None, network.ReplayAllgather, network.ReplayAllToAll, byref(_NEVER_FAILED))
    workers = [Worker(size, rank, collectives) for rank in range(size)]

    def work(rank: int) -> None:
        network.ReplayJoin(rank)
        if transport == "nccl":
            nccl = (network._name.encode(), bytes(128), 0, c_double(60), 0, network.ReplayWatch)
            call("SparkWorkerConnectNccl", workers[rank].handle, *nccl)
        first, end = (rows.blocks * n // size for n in (rank, rank + 1))
        workers[rank].load(rows, range(first, end))
        connected.wait()
        workers[rank].boost(trees)

    with ThreadPoolExecutor(size) as threads:
        for run in as_completed(threads.submit(work, rank) for rank in range(size)):
            if failure := run.exception():
                traceback.print_exception(failure)
                os._exit(1)  # The other workers would wait for this one for ever.
    for other in workers[1:]:
        other.close()
    return workers[0]


def measure(network: ctypes.CDLL, rows: Table, options: argparse.Namespace) -> Iterator[list[str]]:
    with closing(Worker()) as single:
        single.load(rows, range(rows.blocks))
        alone, expected = single.boost(options.trees)
    yield ["1", "", "", "", "", "", f"{alone:.1f}", ""]
    for size in options.workers:
        for transport in options.transports:
            with closing(recorded(network, rows, size, transport, options.trees)) as worker:
                for micros, gbps in NETWORKS[transport]:
                    network.ReplayRewind(c_double(micros / 1e6), c_double(gbps))
                    millis, text = worker.boost(options.trees)
                    if text != expected:
                        raise RuntimeError("The replayed trees are not those of a single worker.")
                    traffic = (c_double * 2)()
                    network.ReplayTraffic(traffic)
                    sent, exchanges = (total / options.trees for total in traffic)
                    figures = [f"{figure:.1f}" for figure in (sent / 1e6, exchanges, millis)]
                    setting = [str(size), transport, str(micros), str(gbps)]
                    yield [*setting, *figures, f"{alone / millis:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--workers", nargs="+", type=int, choices=range(2, 17), default=[8])
    parser.add_argument("--transports", nargs="+", choices=NETWORKS, default=list(NETWORKS))
    parser.add_argument("--trees", type=int, default=50)
    parser.add_argument("--scale", type=float, default=1, help="a factor for the rows")
    parser.add_argument("--host-kernels", type=Path, help="the tests' library, in place of a GPU")
    options = parser.parse_args()
    use_our_library(lightgbm, options.host_kernels)
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        network = ctypes.CDLL(str(compiled_network(folder, options.host_kernels is not None)))
        for name in options.tables:
            rows = replace(TABLES[name], blocks=int(TABLES[name].blocks * options.scale))
            for line in measure(network, rows, options):
                lines.append([name, *line])
                print("Ran", *lines[-1], file=sys.stderr, flush=True)
    header = ["Data", "GPUs", "Transport", "µs", "Gbit/s", "MB", "Exchanges", "ms", "Speed-up"]
    print(table(header, lines))


if __name__ == "__main__":
    main()
