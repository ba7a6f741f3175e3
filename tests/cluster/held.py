"""What the processes of a cluster hold, as Linux and Spark report it."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path

from support import run

PORTS = range(12400, 13400)
# Spark's own pools, and the JVM's compiled code, grow a little when they are busy.
SLACK = {"threads": 4, "files": 10, "native MiB": 40, "GPU MiB": 40}
# With these, a process's size changes by little else than what it has allocated and not freed.
STEADY_EXECUTORS = {
    "spark.executor.extraJavaOptions": "-Xms1g -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1",
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": "32768",
    "spark.executorEnv.MALLOC_ARENA_MAX": "2",
}


def _threads(process):
    """A native thread has the name of the task that made it; an unnamed Java one has a number."""
    names = []
    for thread in (process / "task").iterdir():
        with contextlib.suppress(OSError):
            names.append((thread / "comm").read_text())
    return sum(name.startswith(("Executor task", "Thread-", "pool-", "cuda")) for name in names)


def _files(process):
    targets = []
    for descriptor in (process / "fd").iterdir():
        with contextlib.suppress(OSError):
            targets.append(str(descriptor.readlink()))
    return [target for target in targets if target.startswith(("socket:", "anon_inode:"))]


def _sockets_in_our_range():
    tables = (path.read_text() for path in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for table in tables for line in table.splitlines()[1:])
    return {
        f"socket:[{row[9]}]"
        for row in rows
        if any(int(address.split(":")[1], 16) in PORTS for address in row[1:3])
    }


def _mebibytes(process):
    return int(re.search(r"RssAnon:\s+(\d+)", (process / "status").read_text())[1]) >> 10


@dataclass
class Held:
    amounts: dict

    @classmethod
    def by(cls, cluster, has_gpu):
        processes = [Path(f"/proc/{pid}") for pid in cluster.executors().values()]
        files = [file for p in [*processes, Path(f"/proc/{cluster.driver}")] for file in _files(p)]
        amounts = {
            "files": len(files),
            "threads": sum(map(_threads, processes)),
            "sockets": len(_sockets_in_our_range().intersection(files)),
            "native MiB": sum(map(_mebibytes, processes)),
            "cached": len(cluster.spark.sparkContext._jsc.getPersistentRDDs()),
        }
        if has_gpu:
            query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
            amounts["GPU MiB"] = int(run(query).split()[0])
        return cls(amounts)

    def beyond(self, earlier):
        return {
            name: (earlier.amounts[name], amount)
            for name, amount in self.amounts.items()
            if amount > earlier.amounts[name] + SLACK.get(name, 0)
        }
