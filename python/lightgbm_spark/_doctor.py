"""`lightgbm-spark doctor`: checks Java and Spark, then has a JVM check libraries and devices."""

import os
import platform
import re
import shutil
import subprocess
from importlib.metadata import distributions
from pathlib import Path

from lightgbm_spark import _installation

_JAVA_CURE = (
    "Install a JDK, 17 or newer (`apt-get install default-jdk-headless`), or set JAVA_HOME."
)


def examine(device: str) -> bool:
    """Prints the findings, and returns whether a fit on this device can run here."""
    _say("lightgbm-spark", f"{_installation.VERSION}, on Python {platform.python_version()}")
    java = _java()
    spark = _spark()
    if java is None or spark is None:
        print("Libraries and devices can be examined once Java and Spark are there.")
        return False
    (command, java_version), (spark_major, scala_library) = java, spark
    if spark_major >= 4 and java_version < 17:
        _say("", f"Spark {spark_major} does not run on Java {java_version}. {_JAVA_CURE}")
        return False

    ours = _installation.jars(_installation.scala_version_of(scala_library))
    for jar in ours:
        _say("Jar", str(jar))
    class_path = os.pathsep.join(map(str, [*ours, scala_library]))
    return not subprocess.call([command, "-cp", class_path, "lightgbm_spark.loader.Doctor", device])


def _say(topic: str, finding: str) -> None:
    print(f"{topic:16}{finding}", flush=True)


def _java() -> tuple[str, int] | None:
    """Returns the `java` command that Spark would run, and its major version."""
    home = os.environ.get("JAVA_HOME")
    command = shutil.which("java", path=Path(home, "bin") if home else None)
    if command is None:
        _say("Java", f"not found in {f'JAVA_HOME ({home})' if home else 'PATH'}. {_JAVA_CURE}")
        return None
    banner = subprocess.run([command, "-version"], capture_output=True, text=True).stderr
    found = re.search(r'version "((?:1\.)?(\d+)[^"]*)"', banner)
    if found is None:
        _say("Java", f"{command} does not start: {banner.strip()} {_JAVA_CURE}")
        return None
    _say("Java", f"{found[1]}, {command}")
    return command, int(found[2])


def _spark() -> tuple[int, Path] | None:
    """Returns Spark's major version and the path of its Scala library."""
    library = _installation.spark_scala_library() if _installation.find_pyspark() else None
    if library is None and any(distributions(name="pyspark-client")):
        _say("Spark", "a Connect client. Call lightgbm_spark.doctor(spark) to examine the server.")
        return None
    if library is None:
        _say("Spark", f"not found. {_installation.PYSPARK_CURE}")
        return None
    from pyspark.version import __version__ as version

    major, minor = (int(part) for part in version.split(".")[:2])
    if (major, minor) < (3, 5):
        _say("Spark", f"{version} is too old. {_installation.PYSPARK_CURE}")
        return None
    scala = _installation.scala_version_of(library)
    _say("Spark", f"{version} on Scala {scala}, {library.parent.parent}")
    return major, library
