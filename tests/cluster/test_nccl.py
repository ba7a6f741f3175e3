"""Workers that exchange through NCCL: NVIDIA's with --gpu, and otherwise native/host_nccl.cpp.

NCCL refuses two workers on one GPU of one machine. So each executor gets an NCCL_HOSTID of its own,
and they meet over NCCL's sockets.
"""

import os
import shutil
from pathlib import Path

import pytest

from background import in_background
from lightgbm_spark import LightGBMClassifier, LightGBMRegressionModel, LightGBMRegressor
from lightgbm_spark._installation import nccl_library
from support import CATEGORICAL, CHECKOUT, run, table, trees, wait_until

PATH_KEY = "spark.lightgbm.ncclPath"
SPLITS = ["data_parallel", "feature_parallel"]
ON_GPU_0 = {"deviceType": "cuda", "gpu_device_id": 0, "categoricalSlotIndexes": CATEGORICAL}


def compiled(source, library, *options):
    library.parent.mkdir(parents=True, exist_ok=True)
    source = CHECKOUT / "tests" / source
    run(["c++", "-std=c++17", "-O1", "-shared", "-fPIC", source, "-o", library, *options])
    return library


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("nccl")


@pytest.fixture(scope="module")
def host_nccl(folder):
    """It lies where NVIDIA's wheel has its own."""
    return compiled("native/host_nccl.cpp", folder / "site/nvidia/nccl/lib/libnccl.so.2")


@pytest.fixture(scope="module")
def settings(request, folder, cuda_library, host_nccl):
    nccl = nccl_library() if request.config.getoption("--gpu") else host_nccl
    assert nccl, "Install NVIDIA's wheel of NCCL."
    linking = ["-Wl,--no-as-needed", nccl, f"-Wl,-rpath,{nccl.parent}", "-ldl"]
    return {
        PATH_KEY: str(compiled("cluster/faulty_nccl.cpp", folder / "faulty.so", *linking)),
        "spark.lightgbm.nativeLibPath": str(cuda_library),
        "spark.executorEnv.HOST_NCCL_FOLDER": str(folder),
        "spark.executorEnv.NCCL_FAULTS_FOLDER": str(folder),
        "spark.executorEnv.NCCL_SOCKET_IFNAME": "lo",
    }


@pytest.fixture(scope="class")
def cluster(start_cluster, settings, folder):
    home = os.environ.get("JAVA_HOME")
    real = shutil.which("java", path=Path(home, "bin") if home else None)
    java = folder / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f'#!/bin/sh\nNCCL_HOSTID=machine-$$ exec "{real}" "$@"\n')
    java.chmod(0o755)
    return start_cluster(4, **settings, **{"spark.executorEnv.JAVA_HOME": str(folder)})


@pytest.fixture
def closed(folder):
    """Counts the communicators that this test's workers have closed."""
    marks = folder / "closed"
    marks.write_text("")
    return lambda: len(marks.read_text())


def transport_of(model):
    report = model.getTrainingReport()
    return report.transport, report.transportReason


def regressor(**params):
    return LightGBMRegressor(**ON_GPU_0, numTasks=2, numIterations=3).setParams(**params)


class TestOnFourMachines:
    @pytest.fixture
    def frame(self, cluster):
        """Unlike a local checkpoint, these rows outlive the executor that has them."""
        cluster.await_executors(4)
        return table("regression").widened().frame(cluster.spark, checkpointed=False)

    @pytest.fixture
    def nccl_path(self, cluster, settings):
        yield lambda path: cluster.spark.conf.set(PATH_KEY, str(path))
        cluster.spark.conf.set(PATH_KEY, settings[PATH_KEY])

    @pytest.mark.parametrize(
        ("split", "is_quantized"), [(SPLITS[0], False), (SPLITS[0], True), (SPLITS[1], False)]
    )
    def test_the_transport_changes_no_tree(self, cluster, nccl_path, closed, split, is_quantized):
        frame = table("binary").by_label().widened().frame(cluster.spark)
        stage = LightGBMClassifier(
            **ON_GPU_0,
            parallelism=split,
            use_quantized_grad=is_quantized,
            numIterations=4,
            baggingFraction=0.7,
            baggingFreq=1,
            featureFraction=0.8,
            validationIndicatorCol="held_out",
        )
        alone = stage.setNumTasks(1).fit(frame)
        assert transport_of(alone) == (None, None)
        assert "cat_threshold" in trees(alone)
        over_nccl = [stage.setNumTasks(workers).fit(frame) for workers in (2, 3, 4)]
        nccl_path("")
        over_jvm = [stage.setNumTasks(workers).fit(frame) for workers in (2, 3, 4)]
        for models in zip(over_nccl, over_jvm, strict=True):
            nccl, jvm = (model.getTrainingReport() for model in models)
            assert (nccl.transport, jvm.transport) == ("nccl", "jvm"), nccl.transportReason
            assert nccl.recoveries == jvm.recoveries == []
            assert nccl.history == jvm.history
            if split == SPLITS[0]:
                own, same = nccl.workers[0], jvm.workers[0]
                # NCCL sends what it expects, and takes another exchange only if that is too little.
                assert same.exchanges < own.exchanges < 1.2 * same.exchanges
                assert same.bytesSent < own.bytesSent < 1.75 * same.bytesSent
            assert {trees(model) for model in models} == {trees(alone)}
        wait_until(lambda: closed() == 2 + 3 + 4, 20)

    def test_a_saved_model_keeps_its_transport(self, frame, tmp_path):
        model = regressor().fit(frame)
        model.save(str(tmp_path / "model"))
        loaded = LightGBMRegressionModel.load(str(tmp_path / "model"))
        assert transport_of(loaded) == transport_of(model)
        assert transport_of(loaded)[0] == "nccl"

    @pytest.mark.parametrize(
        ("params", "reason"),
        [
            ({"defaultListenPort": 13000}, "the workers' ports are set, and NCCL takes any port"),
            ({"listenPortCount": 50}, "the workers' ports are set, and NCCL takes any port"),
            ({"deviceType": "cpu", "gpu_device_id": -1}, "LightGBM's own learners cannot use NCCL"),
        ],
    )
    def test_settings_that_nccl_cannot_keep_leave_it_unused(self, frame, closed, params, reason):
        assert transport_of(regressor(**params).fit(frame)) == ("jvm", reason)
        assert closed() == 0

    def test_a_library_that_is_missing_or_not_nccl_is_named(self, frame, nccl_path, folder):
        for path, problem in ((folder / "none.so", "cannot open"), ("libm.so.6", "is not NCCL")):
            nccl_path(path)
            name, reason = transport_of(regressor().fit(frame))
            assert name == "jvm"
            assert f"found no NCCL ({path}" in reason
            assert problem in reason

    @pytest.mark.parametrize(("fault", "connected"), [("refuse", 1), ("fail", 2)])
    def test_if_one_worker_cannot_connect_all_take_the_jvm(
        self, frame, folder, closed, fault, connected
    ):
        (folder / fault).touch()
        model = regressor(timeout=16).fit(frame)
        name, reason = transport_of(model)
        assert (name, model.getTrainingReport().recoveries) == ("jvm", [])
        assert "failed in NCCL" in reason
        wait_until(lambda: closed() == connected, 20)
        assert trees(model) == trees(regressor(numTasks=1).fit(frame))

    @pytest.mark.parametrize(
        ("fault", "split", "cause"),
        [
            ("fail", SPLITS[0], "failed in NCCL: "),
            ("die", SPLITS[0], "was lost"),
            ("die", SPLITS[1], "was lost"),
            ("freeze", SPLITS[0], "showed no sign of life for the timeout of 10.0 s"),
        ],
    )
    def test_a_fault_within_a_collective_costs_only_the_last_rounds(
        self, cluster, frame, folder, closed, fault, split, cause
    ):
        rounds = 200
        stage = regressor(parallelism=split, numIterations=rounds, numLeaves=16, learningRate=0.01)
        stage.setParams(checkpointInterval=1, timeout=10 if fault == "freeze" else 1200)
        with in_background(cluster.spark, stage, frame) as fit:
            fit.await_progress()
            (folder / fault).touch()
            model = fit.result()

        report = model.getTrainingReport()
        # Only a failure of NCCL itself makes the next attempt do without it.
        assert report.transport == ("jvm" if fault == "fail" else "nccl"), report.transportReason
        assert cause in report.recoveries[0]
        assert 0 < report.resumedRounds < rounds
        wait_until(lambda: closed() == (2 if fault == "fail" else 1 + 2), 20)
        assert trees(model) == trees(stage.setNumTasks(1).fit(frame))


def test_workers_that_share_a_gpu_take_the_jvm(start_cluster, settings):
    spark = start_cluster(master="local[2]", **settings).spark
    model = regressor().fit(table("regression").frame(spark))
    assert transport_of(model) == ("jvm", "workers share a GPU")


def test_nccl_is_not_used_where_spark_encrypts(start_cluster, settings):
    encrypting = {"spark.authenticate": "true", "spark.network.crypto.enabled": "true"}
    spark = start_cluster(master="local[2]", **settings, **encrypting).spark
    model = regressor().fit(table("regression").frame(spark))
    assert transport_of(model) == ("jvm", "Spark's settings ask for encryption, which NCCL lacks")


def test_the_gpus_of_one_executor_meet_through_the_wheel(
    start_cluster, gpu_settings, host_library, host_nccl, folder, monkeypatch, request
):
    monkeypatch.syspath_prepend(folder / "site")
    settings = gpu_settings(["0", "1"], 1) | {
        "spark.lightgbm.nativeLibPath": str(host_library),
        "spark.executorEnv.HOST_KERNELS_DEVICES": 2,
        "spark.executorEnv.HOST_NCCL_FOLDER": str(folder),
    }
    spark = start_cluster(1, cores=2, **settings).spark
    request.addfinalizer(lambda: spark._jvm.System.clearProperty("lightgbm_spark.ncclWheel"))
    spark.conf.unset(PATH_KEY)
    frame = table("regression").widened().frame(spark)
    stage = LightGBMRegressor(deviceType="cuda", numIterations=3)
    alone = trees(stage.setNumTasks(1).fit(frame))
    for split in SPLITS:
        model = stage.setParams(numTasks=2, parallelism=split).fit(frame)
        assert transport_of(model) == ("nccl", "each worker has a GPU of its own, and NCCL 2.14.0")
        assert trees(model) == alone
