"""Puts the jars on the class path of the driver and the executors, whenever Spark was started."""

import functools
import os
import threading
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pyspark

from lightgbm_spark import _connect, _installation

_BUILD_PROPERTIES = "lightgbm_spark/build.properties"

_lock = threading.RLock()
_shipped: WeakKeyDictionary[Any, set[Path]] = WeakKeyDictionary()


def attach_at_import() -> None:
    """Lets the JVM find our classes before any stage is created, which loading a Pipeline needs."""
    if _connect.is_in_use():
        return
    if pyspark.SparkContext._active_spark_context is not None:
        attach()
    elif pyspark.SparkContext._gateway is not None or "PYSPARK_GATEWAY_PORT" in os.environ:
        # The JVM is already running, after a stopped session or under spark-submit.
        pyspark.SparkContext._ensure_initialized()
        _add_to_driver(pyspark.SparkContext._gateway)
    elif library := _installation.spark_scala_library():
        jar = _installation.main_jar(_installation.scala_version_of(library))
        entries = os.environ.get("SPARK_DIST_CLASSPATH", "").split(os.pathsep)
        # A parent process may have left the jar for another Spark there.
        others = [entry for entry in entries if entry and Path(entry).parent != jar.parent]
        os.environ["SPARK_DIST_CLASSPATH"] = os.pathsep.join([*others, str(jar)])


def attach() -> None:
    """Gives the jars to the driver and the executors of the active SparkContext, each once."""
    if _connect.is_in_use():
        _connect.require_spark_4("client", pyspark.__version__)
        return  # Under Connect, `_connect.with_jars` uploads the jars to each request's session.
    context: Any = pyspark.SparkContext._active_spark_context
    if context is None:
        raise RuntimeError(
            "lightgbm_spark needs an active SparkSession. "
            "Call SparkSession.builder.getOrCreate() first."
        )
    with _lock:
        shipped = _shipped.setdefault(context, set())
        if new := [jar for jar in _jars_for(context._gateway) if jar not in shipped]:
            _add_to_driver(context._gateway)
        for jar in new:
            context._jsc.addJar(jar.as_uri())
            shipped.add(jar)
    if nccl := _installation.nccl_library():
        context._jvm.System.setProperty("lightgbm_spark.ncclWheel", str(nccl))


def _jars_for(gateway: Any) -> list[Path]:
    return _installation.jars(_scala_version(gateway))


@functools.lru_cache(maxsize=1)
def _scala_version(gateway: Any) -> str:
    return str(gateway.jvm.scala.util.Properties.versionNumberString())


def _add_to_driver(gateway: Any) -> None:
    jvm, jars = gateway.jvm, _jars_for(gateway)
    own_loader = jvm.java.lang.Thread.currentThread().getContextClassLoader()
    target = _outermost_mutable_loader(gateway, own_loader)
    if target is not None:
        for jar in jars:
            target.addURL(jvm.java.io.File(str(jar)).toURI().toURL())  # Known URLs are skipped.
    _require_our_version(jvm, own_loader, jars[0])


def _outermost_mutable_loader(gateway: Any, loader: Any) -> Any:
    """Returns Spark's class loader, which all threads share, including CrossValidator's."""
    from py4j.java_gateway import is_instance_of  # pyspark-client comes without Py4J.

    found = None
    while loader is not None:
        if is_instance_of(gateway, loader, "org.apache.spark.util.MutableURLClassLoader"):
            found = loader
        loader = loader.getParent()
    return found


def _require_our_version(jvm: Any, loader: Any, our_jar: Path) -> None:
    """Checks the version of the first jar on the class path, which runs but may not be ours."""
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
    jar = location.getPath().removeprefix("file:").split("!/")[0]
    _installation.require_our_version(properties.getProperty("version"), jar)
