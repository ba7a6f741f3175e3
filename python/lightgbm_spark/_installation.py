"""Locates the parts of an installation: Spark, the main jar and the CUDA jar."""

import os
import sys
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

VERSION = version("lightgbm-spark")
PYSPARK_CURE = "Run `pip install pyspark`, or set SPARK_HOME to a Spark of version 3.5 or newer."

CUDA_PACKAGE = "lightgbm_spark_cuda"

_PACKAGE = Path(__file__).resolve().parent


def find_pyspark() -> bool:
    """Makes PySpark importable, even if pip did not install it, and returns whether it is."""
    if _has_pyspark():
        return True
    import findspark

    try:
        findspark.init()
    except Exception:  # findspark raises a bare Exception for a folder without Py4J.
        return False
    return _has_pyspark()


def _has_pyspark() -> bool:
    # Any folder that is called pyspark imports, as a package with no origin.
    return bool(sys.modules.get("pyspark") or getattr(find_spec("pyspark"), "origin", None))


def spark_scala_library() -> Path | None:
    """Returns the Scala library of the Spark that PySpark would start."""
    try:
        from pyspark.find_spark_home import _find_spark_home

        home: str = _find_spark_home()  # type: ignore[no-untyped-call]
    except (ImportError, SystemExit):
        # An executor's Python worker may have only PySpark's zip, and pyspark-client has no Spark.
        return None
    return next(Path(home, "jars").glob("scala-library-*.jar"), None)


def main_jar(scala_version: str) -> Path:
    """Returns the main jar for a Scala version such as 2.13.16."""
    binary = ".".join(scala_version.split(".")[:2])
    jar = _PACKAGE / "_jars" / f"lightgbm-spark_{binary}-{VERSION}.jar"
    if not jar.exists():
        raise RuntimeError(f"lightgbm-spark has no jar for Scala {binary}: {jar} is missing.")
    return jar


def home() -> Path:
    """Returns the folder in which build-native works and leaves its results."""
    if chosen := os.environ.get("LIGHTGBM_SPARK_HOME"):
        return Path(chosen).absolute()
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(cache, "lightgbm-spark")


def cuda_jar() -> Path:
    """Returns the path at which build-native puts the CUDA jar of this version."""
    return home() / VERSION / f"lightgbm-spark-cuda-{VERSION}.jar"


def jars(scala_version: str) -> list[Path]:
    """Returns the jars that Spark needs: the main jar, and a CUDA jar if there is one."""
    return [main_jar(scala_version), *_cuda_jars()[:1]]


def _cuda_jars() -> list[Path]:
    """Lists the CUDA jars: first build-native's, then the wheel's, whose version the JVM checks."""
    # Unlike Path.exists, this is false for a home folder that may not be entered.
    built = [cuda_jar()] if os.path.exists(cuda_jar()) else []  # noqa: PTH110
    folders = getattr(find_spec(CUDA_PACKAGE), "submodule_search_locations", None) or []
    return built + [jar for folder in folders for jar in Path(folder).glob("*.jar")]


def nccl_library() -> Path | None:
    """Returns the library in NVIDIA's wheel of NCCL, which comes with XGBoost and PyTorch too."""
    folders = getattr(find_spec("nvidia"), "submodule_search_locations", None) or []
    return next((own for at in folders for own in Path(at).glob("nccl/lib/libnccl.so.2")), None)


def scala_version_of(scala_library: Path) -> str:
    return scala_library.stem.removeprefix("scala-library-")


def require_our_version(found: str, jar: str) -> None:
    if found != VERSION:
        raise RuntimeError(
            f"{jar} is of lightgbm-spark {found}, but the Python package is of {VERSION}. Remove "
            "the stale jar from the class path (spark.jars, extraClassPath, cluster libraries) and "
            "restart Spark."
        )
