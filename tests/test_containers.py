"""The GPU discovery script and the compose file's commands, run outside a container."""

import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
import yaml

from support import CHECKOUT, printed, run, wait_until

FIND_GPUS = CHECKOUT / "docker" / "find-gpus"
COMPOSE = CHECKOUT / "docker" / "compose.yaml"

JOB = """
from pyspark.sql import SparkSession
from lightgbm_spark import LightGBMRegressor

spark = SparkSession.builder.getOrCreate()
rows = spark.range(0, 200, 1, 1).selectExpr("id", "double(id < 100) AS label")
model = LightGBMRegressor(featuresCols=["id"], numIterations=2).fit(rows)
(worker,) = model.getTrainingReport().workers
print(f"trained: {worker.rows} rows on executor {worker.executor}")
"""


def path_with_nvidia_smi(folder, listing, status=0):
    """A PATH like the image's, whose nvidia-smi answers only the question for the indices."""
    mock = folder / "nvidia-smi"
    mock.write_text(
        "#!/bin/sh\n"
        '[ "$*" = "--query-gpu=index --format=csv,noheader" ] || exit 2\n'
        f"printf '{listing}'\n"
        f"exit {status}\n"
    )
    mock.chmod(0o755)
    spark = Path(os.environ["SPARK_HOME"], "bin")
    folders = [folder, spark, Path(sys.executable).parent, os.environ["PATH"]]
    return os.pathsep.join(map(str, folders))


@pytest.mark.parametrize("count", [1, 2, 12])
def test_discovery_lists_every_gpu(tmp_path, count):
    addresses = [str(index) for index in range(count)]
    path = path_with_nvidia_smi(tmp_path, "\n".join(addresses) + "\n")
    assert json.loads(run([FIND_GPUS], PATH=path)) == {"name": "gpu", "addresses": addresses}


@pytest.mark.parametrize(
    ("listing", "status"),
    [("", 0), ("No devices were found", 6), ("0\nUnable to determine the device handle", 0)],
)
def test_discovery_fails_with_the_cause_unless_all_gpus_answer(tmp_path, listing, status):
    output = run([FIND_GPUS], succeeds=False, PATH=path_with_nvidia_smi(tmp_path, listing, status))
    assert f"nvidia-smi lists no GPU: {listing}" in output
    assert output.endswith("on Kubernetes.\n")


def free_ports(count):
    with contextlib.ExitStack() as held:
        servers = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


@contextlib.contextmanager
def running(command, environment, folder):
    process = subprocess.Popen(command, cwd=folder, env={**os.environ, **environment})
    try:
        yield process
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in psutil.Process(process.pid).children(recursive=True):
                child.kill()
        process.kill()
        process.wait()


def test_the_compose_cluster_offers_its_gpus_and_trains(tmp_path):
    port, ui_port = free_ports(2)
    text = COMPOSE.read_text().replace("/usr/local/bin/find-gpus", str(FIND_GPUS))
    text = text.replace("--host, master", "--host, 127.0.0.1")
    services = yaml.safe_load(text.replace("master:7077", f"127.0.0.1:{port}"))["services"]
    machine = {
        "PATH": path_with_nvidia_smi(tmp_path, "0\n1\n2\n"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_MASTER_PORT": str(port),
        "SPARK_MASTER_WEBUI_PORT": str(ui_port),
        "SPARK_WORKER_WEBUI_PORT": "0",
        "SPARK_WORKER_CORES": "2",
        "SPARK_WORKER_DIR": str(tmp_path / "work"),
        # As in the image, the executors get our jar from the driver alone.
        "SPARK_DIST_CLASSPATH": "",
    }

    def service(name):
        words = services[name].get("entrypoint", []) + services[name].get("command", [])
        return words, {**services[name].get("environment", {}), **machine}

    def state():
        assert (master.poll(), worker.poll()) == (None, None)
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{ui_port}/json/") as page:
            return json.load(page)

    def workers():
        with contextlib.suppress(OSError):
            return state()["workers"]

    with (
        running(*service("master"), tmp_path) as master,
        running(*service("worker"), tmp_path) as worker,
    ):
        (offer,) = wait_until(workers)
        assert sorted(offer["resources"]["gpu"]["addresses"]) == ["0", "1", "2"]

        (tmp_path / "job.py").write_text(JOB)
        submit, environment = service("submit")
        output = run([*submit, "--conf=spark.ui.enabled=false", "job.py"], tmp_path, **environment)
        assert printed(output, "trained") == "200 rows on executor 0"
        (job,) = wait_until(lambda: state()["completedapps"])
        assert job["resourcesperexecutor"] == [{"name": "gpu", "amount": 1}]
