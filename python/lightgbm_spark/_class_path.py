"""Puts the jars on the class path of the driver and the executors, whenever Spark was started."""

import os
import threading
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from py4j.java_gateway import is_instance_of
from pyspark import SparkContext

from lightgbm_spark import _installation

_BUILD_PROPERTIES = "lightgbm_spark/build.properties"

_lock = threading.RLock()
_shipped: WeakKeyDictionary[SparkContext, set[Path]] = WeakKeyDictionary()


def attach_at_import() -> None:
    """Let the JVM find our classes before any of them is made, as loading a Pipeline needs."""
    if SparkContext._active_spark_context is not None:
        attach()
    elif SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ:
        # A stopped session or spark-submit: the JVM is up already.
        SparkContext._ensure_initialized()
        _add_to_driver(SparkContext._gateway)
    elif library := _installation.spark_scala_library():
        jar = str(_installation.main_jar(_installation.scala_version_of(library)))
        entries = [e for e in os.environ.get("SPARK_DIST_CLASSPATH", "").split(os.pathsep) if e]
        if jar not in entries:
            os.environ["SPARK_DIST_CLASSPATH"] = os.pathsep.join([*entries, jar])


def attach() -> None:
    """Give the jars to the driver and the executors of the active SparkContext, each once."""
    context: Any = SparkContext._active_spark_context
    if context is None:
        raise RuntimeError(
            "lightgbm_spark needs an active SparkSession, and not one of Spark Connect. "
            "Call SparkSession.builder.getOrCreate() first."
        )
    with _lock:
        shipped = _shipped.setdefault(context, set())
        for jar in _add_to_driver(context._gateway):
            if jar not in shipped:
                context._jsc.addJar(jar.as_uri())
                shipped.add(jar)


def _add_to_driver(gateway: Any) -> list[Path]:
    jvm = gateway.jvm
    jars = _installation.jars(jvm.scala.util.Properties.versionNumberString())
    own_loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    target = _outermost_mutable_loader(gateway, own_loader)
    if target is not None:
        for jar in jars:
            target.addURL(jvm.java.io.File(str(jar)).toURI().toURL())  # It skips a known URL.
    _require_our_version(jvm, own_loader, jars[0])
    return jars


def _outermost_mutable_loader(gateway: Any, loader: Any) -> Any:
    """Spark's own loader, which all threads share. CrossValidator fits from threads of its own."""
    found = None
    while loader is not None:
        if is_instance_of(gateway, loader, "org.apache.spark.util.MutableURLClassLoader"):
            found = loader
        loader = loader.getParent()
    return found


def _require_our_version(jvm: Any, loader: Any, our_jar: Path) -> None:
    """The first jar on the class path is the one that runs, and need not be ours."""
    location = loader.getResource(_BUILD_PROPERTIES)
    if location is None:
        raise RuntimeError(
            f"This Spark driver takes no jars while it runs. Start it with `--jars {our_jar}`, "
            "or install that file as a cluster library."
        )
    properties = jvm.java.util.Properties()
    stream = loader.getResourceAsStream(_BUILD_PROPERTIES)
    properties.load(stream)
    jvm.org.apache.commons.io.IOUtils.close(stream)
    found = properties.getProperty("version")
    if found != _installation.VERSION:
        jar = location.getPath().removeprefix("file:").split("!/")[0]
        raise RuntimeError(
            f"{jar} is of lightgbm-spark {found}, but the Python package is of "
            f"{_installation.VERSION}. Remove the stale jar from the class path (spark.jars, "
            "extraClassPath, cluster libraries) and restart Spark."
        )
