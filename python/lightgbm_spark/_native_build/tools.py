"""Finds the compilers and CMake, and fetches nvcc or CMake if the machine has no suitable one."""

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
_FIRST_DRIVER_OF_CUDA_13 = 580
# PyPI has no nvcc of CUDA 12, so it comes from conda-forge.
_CONDA_CLIENT = "py-rattler==0.30.0"
CUDA_12 = [
    "cuda-version=12.9",
    "cuda-cccl",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-nvcc-impl",
]
_INSTALL_FROM_CONDA_FORGE = """
import asyncio, sys
client, prefix, *packages = sys.argv[1:]
sys.path.insert(0, client)
import rattler
async def main():
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)
asyncio.run(main())
"""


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
    """Fills a folder unless it exists. Interrupted or concurrent runs never leave it half full."""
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
    """Locks the folder against other builds. The lock is released if its process dies."""
    import fcntl  # Windows has no fcntl, so it is not imported at the top.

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
    found = shutil.which("cmake")
    if found and _version(found, "version") >= _OLDEST_CMAKE:
        return Path(found)
    return _from_pypi(_CMAKE, work) / "cmake" / "data" / "bin" / "cmake"


def nvcc(work: Path) -> Path:
    """Returns an nvcc whose output runs on this machine's NVIDIA driver, if there is a driver."""
    home = os.environ.get("CUDA_HOME")
    candidates = [
        os.environ.get("CUDACXX"),
        home and f"{home}/bin/nvcc",
        shutil.which("nvcc"),
        "/usr/local/cuda/bin/nvcc",
    ]
    drivers = re.findall(r"^(\d+)\.\d", _gpus("driver_version"), re.MULTILINE)
    needs_12 = any(int(driver) < _FIRST_DRIVER_OF_CUDA_13 for driver in drivers)
    for candidate in filter(None, candidates):
        version = _version(candidate, "release")
        if version >= _OLDEST_CUDA and not (needs_12 and version >= (13, 0)):
            return Path(candidate)
    return _cuda_12(work) if needs_12 else _cuda_13(work)


def _cuda_12(work: Path) -> Path:
    def install(folder: Path) -> None:
        script = [sys.executable, "-c", _INSTALL_FROM_CONDA_FORGE]
        run("Fetching CUDA 12", [*script, _from_pypi(_CONDA_CLIENT, work), folder, *CUDA_12])

    return once(work / CUDA_12[0].replace("version=", ""), install) / "bin" / "nvcc"


def _cuda_13(work: Path) -> Path:
    toolkit = _from_pypi(_CUDA, work) / "nvidia" / "cu13"
    # CMake expects the layout of NVIDIA's installer, whose links a wheel cannot hold.
    for link, target in (("lib64", "lib"), ("lib/libcudart.so", "libcudart.so.13")):
        if not (toolkit / link).exists():
            (toolkit / link).symlink_to(target)
    return toolkit / "bin" / "nvcc"


def local_architectures() -> str:
    found = sorted(set(re.findall(r"^\d+\.\d$", _gpus("compute_cap"), re.MULTILINE)))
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


def _gpus(field: str) -> str:
    return _output(["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader"])


def _version(program: str, word_before: str) -> tuple[int, int]:
    found = re.search(rf"{word_before} (\d+)\.(\d+)", _output([program, "--version"]))
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _output(command: Sequence[str]) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except OSError:
        return ""
