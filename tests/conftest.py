import os

import pytest
from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

import lightgbm_spark  # noqa: F401  (as a user would, before the session)

os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
# Plain LightGBM and the JVM take turns on the same cores, where spinning threads stall each other.
# OpenMP reads this when it is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

from support import run, table

pytest_plugins = ["libraries"]


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use the GPU and build-native's library")


@pytest.fixture(scope="session", autouse=True)
def environment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LIGHTGBM_NATIVE_LIB_PATH", raising=False)
        if request.config.getoption("--gpu"):
            request.getfixturevalue("card")
            # Containers have NVIDIA's OpenCL driver, but seldom the file that lists it.
            (folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
            patch.setenv("OCL_ICD_VENDORS", str(folder))
            patch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
        else:
            # Keep out whatever library this machine's user has built.
            patch.setenv("LIGHTGBM_SPARK_HOME", str(folder))
        yield


@pytest.fixture(scope="session")
def card():
    """The name of the first GPU. Where there is none, every test under --gpu fails."""
    return run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).splitlines()[0]


@pytest.fixture(scope="session")
def spark(request, environment):
    session = (
        SparkSession.builder.master("local[*,4]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.memory", "16g" if request.config.getoption("--gpu") else "1g")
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
