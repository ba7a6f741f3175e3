"""Run the PySpark tests on each supported Spark."""

import argparse
import os
import subprocess
import sys
from importlib.metadata import version as installed_version
from pathlib import Path

from lightgbm_spark._native_build import tools

CHECKOUT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lightgbm-spark-tests")
# 4.0.0 has constructors of its own, and Databricks 17.3 reports it. The last is the newest.
VERSIONS = ["3.5.10", "4.0.0", "4.1.4", "4.3.0"]
# These need a GPU, or install a Spark of their own.
ELSEWHERE = ["tests/gpu", "tests/dist", "tests/test_installed.py"]


def environment_of(version: str) -> dict[str, str]:
    """One in which Python finds that PySpark before the venv's."""
    if version == installed_version("pyspark"):
        return dict(os.environ)

    def install(folder: Path) -> None:
        requirement = f"pyspark=={version}"
        tools.pip(f"Fetching {requirement}", ["install", "--target", folder, requirement])

    paths = [str(tools.once(CACHE / f"pyspark-{version}", install)), os.environ.get("PYTHONPATH")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))}


def passes(version: str, options: list[str]) -> bool:
    print(f"\nSpark {version}", flush=True)
    ignored = [f"--ignore={path}" for path in ELSEWHERE]
    command = [sys.executable, "-m", "pytest", f"--spark={version}", *ignored, *options]
    return not subprocess.call(command, cwd=CHECKOUT, env=environment_of(version))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="*", help=f"of PySpark (default: {' '.join(VERSIONS)})")
    parser.add_argument("--short", action="store_true", help="the short set, on all but the venv's")
    arguments = parser.parse_args()
    versions = arguments.versions or VERSIONS
    if arguments.short:
        versions = [version for version in versions if version != installed_version("pyspark")]
    options = ["-m", "every_spark"] if arguments.short else ["--numprocesses", "2"]
    if failed := [version for version in versions if not passes(version, options)]:
        sys.exit(f"Tests failed on Spark {', '.join(failed)}.")


if __name__ == "__main__":
    main()
