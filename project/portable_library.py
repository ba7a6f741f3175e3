"""The CUDA library for machines other than this one, built with conda-forge's compilers."""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lightgbm_spark import _installation, _native_build
from lightgbm_spark._native_build import BuildError, tools

OLDEST_GLIBC = "2.28"
# The machine code of every CUDA 12 runs on driver 525 and newer. 12.9 has that of Blackwell.
PACKAGES = [*tools.CUDA_12, "gxx_linux-64=13", "patchelf", f"sysroot_linux-64={OLDEST_GLIBC}"]
OPENMP = "libgomp.so.1"
_PREFIX = "x86_64-conda-linux-gnu-"
_OF_GLIBC = r"lib(c|m|dl|rt|pthread)\.so\.\d|ld-linux-x86-64\.so\.2"
# A process that has loaded the host's OpenMP uses that one. These are the versions of GCC 8's.
_NEWEST_SYMBOLS = {"GLIBC": OLDEST_GLIBC, "GOMP": "4.5", "OMP": "4.5"}


def build(folder: Path) -> list[Path]:
    """Put lib_lightgbm and its OpenMP into the folder.

    Linking OpenMP in would move all of the library's thread-local data into the little room that
    glibc keeps for libraries which are loaded late.
    """
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        raise BuildError("The portable CUDA library is built on Linux x86_64.")
    toolchain = _toolchain()
    gxx = str(toolchain / "bin" / f"{_PREFIX}g++")
    os.environ.update(
        CC=str(toolchain / "bin" / f"{_PREFIX}gcc"),
        CXX=gxx,
        CUDAHOSTCXX=gxx,
        CUDACXX=str(toolchain / "bin" / "nvcc"),
    )
    options = ["-DLIGHTGBM_SPARK_PORTABLE=ON"]
    with _native_build.compiled("cuda_lightgbm", options, os.cpu_count() or 1) as objects:
        sources = [objects / "lib_lightgbm.so", toolchain / "lib" / OPENMP]
        files = [Path(shutil.copy(source, folder)) for source in sources]
    patch = [str(toolchain / "bin" / "patchelf"), "--force-rpath", "--set-rpath", "$ORIGIN"]
    tools.run("Pointing the library at its own folder", [*patch, *files])
    for file in files:
        if beyond := demands_beyond_the_floor(file, toolchain / "bin" / f"{_PREFIX}readelf"):
            raise BuildError(f"{file.name} would not load on old hosts: {', '.join(beyond)}.")
    return files


def demands_beyond_the_floor(library: Path, readelf: Path | str = "readelf") -> list[str]:
    """The libraries and the versions of symbols that it needs, and that an old host may lack."""
    listing = subprocess.check_output(
        [readelf, "--dynamic", "--version-info", "--wide", library],
        env={**os.environ, "LC_ALL": "C"},
        text=True,
    )
    needed = re.findall(r"\(NEEDED\).*\[(.+)\]", listing)
    versions = re.findall(r"Name: (\w+)_([\d.]+)", listing.partition("Version needs")[2])
    return [name for name in needed if name != OPENMP and not re.fullmatch(_OF_GLIBC, name)] + [
        f"{family}_{version}"
        for family, version in versions
        if _numbers(version) > _numbers(_NEWEST_SYMBOLS.get(family, "0"))
    ]


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _toolchain() -> Path:
    pin = hashlib.sha256(repr(PACKAGES).encode()).hexdigest()[:12]
    folder = _installation.home() / "build" / f"conda-{pin}"
    # An environment cannot be moved, and so is marked when it is whole.
    if not (mark := folder / "whole").exists():
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
        if conda is None:
            raise BuildError("Fetching the compilers needs micromamba, mamba or conda on the PATH.")
        shutil.rmtree(folder, ignore_errors=True)
        create = [conda, "create", "--yes", "--quiet", "--prefix", str(folder)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        tools.run("Fetching the compilers", [*create, *channel, *PACKAGES])
        mark.touch()
    return folder
