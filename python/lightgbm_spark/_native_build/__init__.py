"""`lightgbm-spark build-native`: the CUDA library, and the jar that carries it to executors."""

import hashlib
import platform
import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

from lightgbm_spark import _installation
from lightgbm_spark._native_build import tools
from lightgbm_spark._native_build.tools import BuildError

__all__ = ["BuildError", "build"]


def build(architectures: str | None, jobs: int) -> tuple[Path, Path]:
    """Build the library and the jar, and return their paths. A second run reuses the objects."""
    if sys.platform != "linux":
        raise BuildError(f"The CUDA library is built on Linux, and this is {sys.platform}.")
    if jobs < 1:
        raise BuildError(f"--jobs must be at least 1, not {jobs}.")
    targets = _cmake_architectures(architectures)
    tools.require_host_compiler()
    work = _installation.home() / "build"
    sources = _our_sources(work)
    upstream = _upstream_sources(sources / "lightgbm.lock", work)
    cmake, nvcc = tools.cmake(work), tools.nvcc(work)

    # CMake cannot change a folder's compiler, so each configuration gets its own.
    options = [f"-DLIGHTGBM_SOURCE_DIR={upstream}", f"-DCMAKE_CUDA_COMPILER={nvcc}", *targets]
    objects = work / f"objects-{hashlib.sha256(repr(options).encode()).hexdigest()[:12]}"
    tools.run("Configuring", [cmake, "-S", sources, "-B", objects, *options])
    tools.run("Compiling", [cmake, "--build", objects, "--parallel", str(jobs)])
    return _publish(objects / "lib_lightgbm.so", upstream.name.removeprefix("lightgbm-"))


def _cmake_architectures(architectures: str | None) -> list[str]:
    if architectures is None:
        return []
    if architectures == "native":
        architectures = tools.local_architectures()
    if not re.fullmatch(r"\d+\.?\d(,\d+\.?\d)*", architectures):
        raise BuildError(f"--architectures takes a list like 80,90 or `native`: {architectures!r}")
    return [f"-DCMAKE_CUDA_ARCHITECTURES={architectures.replace('.', '').replace(',', ';')}"]


def _our_sources(work: Path) -> Path:
    """A copy at a fixed place, so that the objects serve every installation of these sources."""
    in_wheel = Path(__file__).resolve().parent / "source"
    original = in_wheel if in_wheel.exists() else in_wheel.parents[3] / "native"
    copy = work / "native"
    for source in (path for path in original.rglob("*") if path.is_file()):
        target = copy / source.relative_to(original)
        if not target.exists() or target.read_bytes() != source.read_bytes():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return copy


def _upstream_sources(lock: Path, work: Path) -> Path:
    (version,) = re.findall(r"^lightgbm==(\S+)", lock.read_text(), re.MULTILINE)
    name = f"lightgbm-{version}"

    def fetch(folder: Path) -> None:
        download = ["download", "--no-deps", "--no-binary=lightgbm", "--require-hashes"]
        tools.pip(
            f"Fetching the sources of LightGBM {version}", [*download, "-r", lock, "-d", folder]
        )
        with tarfile.open(folder / f"{name}.tar.gz") as sdist:
            sdist.extraction_filter = getattr(tarfile, "data_filter", None)
            sdist.extractall(folder)

    return tools.once(work / f"sdist-{version}", fetch) / name


def _publish(built: Path, lightgbm_version: str) -> tuple[Path, Path]:
    """Replace both files by renaming: a running JVM may have the old ones open."""
    jar = _installation.cuda_jar()
    library = jar.with_name(built.name)
    partial = jar.with_suffix(".partial")
    jar.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(built, partial)
    partial.replace(library)
    with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
        properties = f"version={_installation.VERSION}\nlightgbm={lightgbm_version}\n"
        archive.writestr("lightgbm_spark/cuda/build.properties", properties)
        archive.write(built, f"lightgbm_spark/cuda/linux-{platform.machine()}/{built.name}")
        with zipfile.ZipFile(_installation.main_jar("2.13")) as main_jar:
            for name in ("LICENSE", "NOTICE"):
                text = main_jar.read(f"META-INF/lightgbm-spark/{name}")
                archive.writestr(f"META-INF/lightgbm-spark-cuda/{name}", text)
    partial.replace(jar)
    return library, jar
