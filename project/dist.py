"""Build what a release consists of into a folder: two wheels, two main jars and the CUDA jar."""

import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import portable_library
from lightgbm_spark import _installation, _native_build
from lightgbm_spark._native_build import tools

CHECKOUT = Path(__file__).resolve().parent.parent

# For any platform: the library runs on the executors, and Python only hands them its jar. It
# names no dependency, since pip would ask a public index for lightgbm-spark, a name that is
# not ours there.
CUDA_PROJECT = f"""
[build-system]
requires = ["hatchling>=1.27"]
build-backend = "hatchling.build"

[project]
name = "lightgbm-spark-cuda"
version = "{_installation.VERSION}"
description = "The CUDA library of lightgbm-spark, for executors on Linux x86_64"
license-files = ["LICENSE", "NOTICE"]
requires-python = ">=3.10"
"""


def build_wheel(project: Path, out: Path) -> None:
    tools.pip(f"Building a wheel of {project}", ["wheel", "--no-deps", "--wheel-dir", out, project])


def build_cuda_wheel(jar: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, _installation.CUDA_PACKAGE)
        package.mkdir()
        (package / "__init__.py").write_text('"""Holds the CUDA jar for lightgbm_spark."""\n')
        shutil.copy(jar, package)
        for name in ("LICENSE", "NOTICE"):
            shutil.copy(CHECKOUT / name, folder)
        Path(folder, "pyproject.toml").write_text(CUDA_PROJECT)
        build_wheel(Path(folder), out)


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for stale in [*out.glob("lightgbm?spark*.whl"), *out.glob("lightgbm-spark*.jar")]:
        stale.unlink()
    cuda_jar = out / _installation.cuda_jar().name
    with tempfile.TemporaryDirectory() as folder:
        _native_build.write_jar(cuda_jar, portable_library.build(Path(folder)))
    build_cuda_wheel(cuda_jar, out)
    build_wheel(CHECKOUT, out)
    with zipfile.ZipFile(next(out.glob("lightgbm_spark-*.whl"))) as wheel:
        for name in (name for name in wheel.namelist() if name.endswith(".jar")):
            (out / Path(name).name).write_bytes(wheel.read(name))
    print(*sorted(out.iterdir()), sep="\n")


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except _native_build.BuildError as error:
        sys.exit(str(error))
