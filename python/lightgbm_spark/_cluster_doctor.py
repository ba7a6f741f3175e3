"""`doctor(spark)`, which reports the devices that each executor can train on."""

from typing import Any

from pyspark.sql import SparkSession

from lightgbm_spark import _class_path, _connect


class _Printed(str):
    """Text that has been printed, which a notebook should not show again."""

    def _ipython_display_(self) -> None:
        pass


def doctor(spark: SparkSession) -> str:
    """Prints, for each executor, which devices it can train on and why not the others.

    Returns the same text.
    """
    _class_path.attach()
    session: Any = spark
    if _connect.is_in_use():
        text = _connect.call_server(_connect.with_jars(spark), "doctor")
    else:
        text = session._jvm.lightgbm_spark.package.doctor(session._jsparkSession)
    print(text, flush=True)
    return _Printed(text)
