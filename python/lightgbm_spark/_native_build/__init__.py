"""`lightgbm-spark build-native`: builds the CUDA library, and a jar that ships it to executors."""

import contextlib
import hashlib
import platform
import re
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from lightgbm_spark import _installation
from lightgbm_spark._native_build import tools
from lightgbm_spark._native_build.tools import BuildError

__all__ = ["BuildError", "build", "compiled", "write_jar"]

_IN_WHEEL = Path(__file__).resolve().parent / "source"
_SOURCES = _IN_WHEEL if _IN_WHEEL.exists() else _IN_WHEEL.parents[3] / "native"


def build(architectures: str | None, jobs: int) -> tuple[Path, Path]:
    """Builds the library and the jar, and returns their paths. A second run reuses the objects."""
    option = f"-DLIGHTGBM_SPARK_ARCHITECTURES={_cmake_architectures(architectures)}"
    with compiled("cuda_lightgbm", [option], jobs) as objects:
        return _publish(objects / "lib_lightgbm.so")


@contextlib.contextmanager
def compiled(target: str, options: list[str], jobs: int) -> Iterator[Path]:
    """Builds a target of native/CMakeLists.txt and yields its folder, while other builds wait."""
    if sys.platform != "linux":
        raise BuildError(f"The CUDA library is built on Linux, and this is {sys.platform}.")
    if jobs < 1:
        raise BuildError(f"--jobs must be at least 1, not {jobs}.")
    tools.require_host_compiler()
    work = _installation.home() / "build"
    with tools.locked(work):
        yield _compile(target, options, jobs, work)


def _compile(target: str, options: list[str], jobs: int, work: Path) -> Path:
    sources = _our_sources(work)
    upstream = upstream_sources(work)
    cmake, nvcc = tools.cmake(work), tools.nvcc(work)

    # CMake cannot change a folder's compiler, so each gets its own.
    fixed = [f"-DLIGHTGBM_SOURCE_DIR={upstream}", f"-DCMAKE_CUDA_COMPILER={nvcc}"]
    objects = work / f"objects-{hashlib.sha256(repr(fixed).encode()).hexdigest()[:12]}"
    version = f"-DLIGHTGBM_SPARK_VERSION={_installation.VERSION}"
    tools.run("Configuring", [cmake, "-S", sources, "-B", objects, *fixed, version, *options])
    tools.run("Compiling", [cmake, "--build", objects, "--target", target, "-j", str(jobs)])
    return objects


def _cmake_architectures(architectures: str | None) -> str:
    if architectures is None:
        return ""
    if architectures == "native":
        architectures = tools.local_architectures()
    if not re.fullmatch(r"\d+\.?\d(,\d+\.?\d)*", architectures):
        raise BuildError(f"--architectures takes a list like 80,90 or `native`: {architectures!r}")
    return architectures.replace(".", "").replace(",", ";")


def _our_sources(work: Path) -> Path:
    """Copies native/ to a fixed path, so that all installations share the compiled objects."""
    copy = work / "native"
    for source in (path for path in _SOURCES.rglob("*") if path.is_file()):
        target = copy / source.relative_to(_SOURCES)
        if not target.exists() or target.read_bytes() != source.read_bytes():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return copy


def upstream_sources(work: Path) -> Path:
    """Returns the folder of the pinned LightGBM sources, which it fetches on first use."""
    lock = _SOURCES / "lightgbm.lock"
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


def _publish(built: Path) -> tuple[Path, Path]:
    """Installs the library and the jar by renaming, since a JVM may have the old ones open."""
    jar = _installation.cuda_jar()
    library = jar.with_name(built.name)
    partial = jar.with_suffix(".partial")
    jar.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(built, partial)
    partial.replace(library)
    write_jar(partial, [built])
    partial.replace(jar)
    return library, jar


def write_jar(jar: Path, libraries: list[Path]) -> None:
    """Writes the CUDA jar, which holds lib_lightgbm and any libraries that must lie beside it."""
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_DEFLATED) as archive:
        properties = f"version={_installation.VERSION}\n"
        archive.writestr("lightgbm_spark/cuda/build.properties", properties)
        for file in libraries:
            archive.write(file, f"lightgbm_spark/cuda/linux-{platform.machine()}/{file.name}")
        with zipfile.ZipFile(_installation.main_jar("2.13")) as main_jar:
            for name in ("LICENSE", "NOTICE"):
                text = main_jar.read(f"META-INF/lightgbm-spark/{name}")
                archive.writestr(f"META-INF/lightgbm-spark-cuda/{name}", text)
