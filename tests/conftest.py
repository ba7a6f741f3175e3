import os

import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

import lightgbm_spark  # noqa: F401  (as a user would, before the session)

os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
# Plain LightGBM and the JVM take turns on the same cores, where spinning threads stall each other.
# OpenMP reads this when it is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

from support import table


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Keep out whatever library this machine's user has built or pointed at."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTGBM_SPARK_HOME", str(tmp_path_factory.mktemp("home")))
        patch.delenv("LIGHTGBM_NATIVE_LIB_PATH", raising=False)
        yield


@pytest.fixture(scope="session")
def spark(environment):
    session = (
        SparkSession.builder.master("local[*,4]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.sql.shuffle.partitions", "3")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture
def library_path(spark):
    """Sets the first place in the search for a library."""
    yield lambda path: spark.conf.set("spark.lightgbm.nativeLibPath", str(path))
    spark.conf.unset("spark.lightgbm.nativeLibPath")


@pytest.fixture(scope="session")
def unreadable(spark):
    """A DataFrame that fails any job which reads it, to show that a refusal comes first."""
    frame = table("binary", 30).frame(spark)
    return frame.withColumn("label", expr("double(raise_error(concat('was read ', label)))"))
