"""The compilers and CMake: the machine's where they will do, and else PyPI's."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

_CMAKE = "cmake==4.5.1"
_OLDEST_CMAKE = (3, 28)
_CUDA = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]==13.0.2"
_OLDEST_CUDA = (12, 0)


class BuildError(Exception):
    """A failure whose message is all that the user needs."""


def run(step: str, command: Sequence[str | Path]) -> None:
    print(f"{step} ...", file=sys.stderr, flush=True)
    status = subprocess.call(command, stdout=sys.stderr)
    if status:
        raise BuildError(f"{step} failed with status {status}; its output is above.")


def pip(step: str, arguments: Sequence[str | Path]) -> None:
    if find_spec("pip") is None:
        raise BuildError(f"{step} needs pip. Run `{sys.executable} -m ensurepip`.")
    run(step, [sys.executable, "-m", "pip", "--quiet", *arguments])


def once(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fill a folder unless that was done. An interrupted or a concurrent run leaves no half."""
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(suffix=".partial", dir=folder.parent) as scratch:
        partial = Path(scratch, folder.name)
        partial.mkdir()
        fill(partial)
        try:
            partial.rename(folder)
        except OSError:
            if not folder.exists():
                raise
    return folder


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep out other processes that ask the same. The lock ends with its process."""
    import fcntl  # Windows has none.

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another build in {folder} ...", file=sys.stderr, flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        except OSError:
            pass  # Some network file systems have no locks, and one build alone needs none.
        yield


def require_host_compiler() -> None:
    for tool in (os.environ.get("CXX") or "c++", "make"):
        if shutil.which(tool.split()[0]) is None:
            raise BuildError(f"{tool} was not found. Run `apt-get install build-essential`.")


def cmake(work: Path) -> Path:
    found = _first_new_enough([shutil.which("cmake")], r"version (\d+)\.(\d+)", _OLDEST_CMAKE)
    return found or _from_pypi(_CMAKE, work) / "cmake" / "data" / "bin" / "cmake"


def nvcc(work: Path) -> Path:
    home = os.environ.get("CUDA_HOME")
    candidates = [
        os.environ.get("CUDACXX"),
        home and f"{home}/bin/nvcc",
        shutil.which("nvcc"),
        "/usr/local/cuda/bin/nvcc",
    ]
    if found := _first_new_enough(candidates, r"release (\d+)\.(\d+)", _OLDEST_CUDA):
        return found
    toolkit = _from_pypi(_CUDA, work) / "nvidia" / "cu13"
    # CMake expects the layout of NVIDIA's installer, whose links a wheel cannot hold.
    for link, target in (("lib64", "lib"), ("lib/libcudart.so", "libcudart.so.13")):
        if not (toolkit / link).exists():
            (toolkit / link).symlink_to(target)
    return toolkit / "bin" / "nvcc"


def local_architectures() -> str:
    listing = _output(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"])
    found = sorted(set(re.findall(r"^\d+\.\d$", listing, re.MULTILINE)))
    if not found:
        raise BuildError(
            "--architectures native needs an NVIDIA GPU, and nvidia-smi finds none on this "
            "machine. Name the executors' compute capabilities, such as 80,90."
        )
    return ",".join(found)


def _from_pypi(requirement: str, work: Path) -> Path:
    def install(folder: Path) -> None:
        pip(f"Fetching {requirement}", ["install", "--target", folder, requirement])

    return once(work / re.sub(r"(\[.*\])?==", "-", requirement), install)


def _first_new_enough(
    candidates: Sequence[str | None], pattern: str, oldest: tuple[int, int]
) -> Path | None:
    for candidate in filter(None, candidates):
        version = re.search(pattern, _output([candidate, "--version"]))
        if version and (int(version[1]), int(version[2])) >= oldest:
            return Path(candidate)
    return None


def _output(command: Sequence[str]) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except OSError:
        return ""
