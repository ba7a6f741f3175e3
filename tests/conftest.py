import os
import sys
from pathlib import Path

import pyspark
import pytest
from numpy.testing import assert_allclose
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession
from pyspark.sql.functions import expr

import lightgbm_spark  # noqa: F401  (as a user would, before the session)

os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
# Plain LightGBM and the JVM take turns on the same cores, where spinning threads stall each other.
# OpenMP reads this when it is loaded.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

import flights
from support import SCALA, run, table

pytest_plugins = ["libraries"]
# Spark 3.5 runs no estimator of the JVM through Connect.
collect_ignore = ["connect"] if SCALA == "2.12" else []
# On the tests' few rows the optimising compiler does not pay for itself; the Scala tests and --gpu
# keep it. Without it the code cache would shrink to 48 MiB, so that is given its usual size.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m"


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="use the GPU and build-native's library")
    parser.addoption("--spark", help="the version that PySpark must have")


def pytest_configure(config):
    if config.getoption("--spark") not in (None, pyspark.__version__):
        raise pytest.UsageError(f"Python has found PySpark {pyspark.__version__}.")


def pytest_collection_modifyitems(items):
    """A process has one kind of session at a time, so the others go before the shared one."""
    items.sort(key=lambda item: {"connect": 0, "cluster": 1}.get(item.path.parent.name, 2))


@pytest.fixture(scope="session", autouse=True)
def environment(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("LIGHTGBM_NATIVE_LIB_PATH", raising=False)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        # For the executors of local-cluster.
        patch.setenv("SPARK_HOME", str(Path(pyspark.__file__).parent))
        patch.setenv("SPARK_SCALA_VERSION", SCALA)
        if request.config.getoption("--gpu"):
            request.getfixturevalue("card")
            # Containers have NVIDIA's OpenCL driver, but seldom the file that lists it.
            (folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
            patch.setenv("OCL_ICD_VENDORS", str(folder))
            patch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
        else:
            # Keep out whatever library this machine's user has built.
            patch.setenv("LIGHTGBM_SPARK_HOME", str(folder))
            patch.setenv("JAVA_TOOL_OPTIONS", QUICK_JVM, prepend=" ")
            # LightGBM's OpenCL learner frees a buffer without waiting for its last copy, which can
            # crash PoCL's threaded device. This one finishes each copy in the call that starts it.
            patch.setenv("POCL_DEVICES", "basic")
        yield


@pytest.fixture(scope="session")
def card():
    """The name of the first GPU. Where there is none, every test under --gpu fails."""
    return run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).splitlines()[0]


@pytest.fixture(scope="session")
def jvm(request, environment):
    """Started apart from any session, whose settings would stay behind as its properties."""
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.memory": "16g" if request.config.getoption("--gpu") else "1g",
        "spark.sql.shuffle.partitions": "3",
        "spark.python.daemon.module": "quick_daemon",
        "spark.executorEnv.PYTHONPATH": os.pathsep.join(filter(None, paths)),
    }
    if not request.config.getoption("--gpu"):
        settings["spark.lightgbm.ncclPath"] = ""  # A real one would take host memory for a GPU's.
    SparkContext._ensure_initialized(conf=SparkConf(loadDefaults=False).setAll(settings.items()))
    return SparkContext._gateway.proc


@pytest.fixture(scope="session")
def spark(jvm):
    session = SparkSession.builder.master(f"local[{max(4, os.cpu_count())},4]").getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def library_path(spark):
    """Sets the first place in the search for a library."""
    yield lambda path: spark.conf.set("spark.lightgbm.nativeLibPath", str(path))
    spark.conf.unset("spark.lightgbm.nativeLibPath")


@pytest.fixture
def mlflow_store(tmp_path, monkeypatch):
    import mlflow

    monkeypatch.setenv("MLFLOW_DFS_TMP", str(tmp_path / "mlflow"))
    monkeypatch.chdir(tmp_path)
    mlflow.set_tracking_uri(f"sqlite:///{tmp_path}/mlflow.db")
    mlflow.set_experiment("test")


@pytest.fixture(scope="session")
def unreadable(spark):
    """A DataFrame that fails any job which reads it, to show that a refusal comes first."""
    frame = table("binary", 30).frame(spark)
    return frame.withColumn("label", expr("double(raise_error(concat('was read ', label)))"))


@pytest.fixture(scope="session")
def flight_rows(spark, tmp_path_factory):
    return flights.load(spark, str(tmp_path_factory.mktemp("flights")))


@pytest.fixture(scope="session")
def assert_booster_agrees(flight_rows):
    """Compares a model of the flights with its plain Booster, on the held-out rows in pandas."""

    def check(model):
        scored = model.transform(flight_rows.where("held_out")).toPandas()
        rows = scored[model.getFeaturesCols()]
        rows = rows.astype({name: "category" for name in flights.STRINGS if name in rows})
        ours = [probability[1] for probability in scored["probability"]]
        assert_allclose(ours, model.toBooster().predict(rows), rtol=0, atol=1e-12)

    return check
