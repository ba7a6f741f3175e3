"""`lightgbm-spark doctor` and `build-native`. test_installed.py has a whole build."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pyspark
import pytest

import lightgbm_spark
from lightgbm_spark._native_build import tools
from support import NATIVE_HOME, SCALA, run, users_environment

COMMAND = Path(sys.executable).with_name("lightgbm-spark")


def test_doctor_gives_a_cure_for_each_device_that_does_not_work(tmp_path):
    output = run([COMMAND, "doctor", "--device", "gpu"], succeeds=False, OCL_ICD_VENDORS=tmp_path)
    assert "cpu   ok" in output
    assert re.search(r"(?s)gpu   no GPU Tree Learner.*no OpenCL device.*nvidia\.icd", output)
    assert re.search(r"(?s)cuda  no CUDA Tree Learner.*Run `lightgbm-spark build-native`", output)


@pytest.mark.every_spark
def test_doctor_finds_this_spark():
    output = run([COMMAND, "doctor"])
    assert f"{pyspark.__version__} on Scala {SCALA}" in output
    assert "cpu   ok: CPU, with bundled LightGBM 4.7.0" in output


def test_doctor_says_when_there_is_no_java(tmp_path):
    output = run([COMMAND, "doctor"], succeeds=False, JAVA_HOME=tmp_path)
    assert re.search(r"Java +not found in JAVA_HOME .* Install a JDK", output)


def test_a_cuda_jar_of_another_version_is_refused_by_name(tmp_path):
    version = lightgbm_spark.__version__
    jar = tmp_path / version / f"lightgbm-spark-cuda-{version}.jar"
    jar.parent.mkdir()
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("lightgbm_spark/cuda/build.properties", "version=0.0.1\n")
    output = run([COMMAND, "doctor"], succeeds=False, LIGHTGBM_SPARK_HOME=tmp_path)
    assert f"{jar} is of lightgbm-spark 0.0.1" in output


def test_build_native_refuses_a_malformed_list_of_architectures():
    output = run([COMMAND, "build-native", "--architectures", "hopper"], succeeds=False)
    assert output == "build-native: --architectures takes a list like 80,90 or `native`: 'hopper'\n"


def test_a_fetch_that_fails_or_is_overtaken_leaves_no_half_folder(tmp_path):
    target = tmp_path / "tool"

    def failing(folder):
        (folder / "half").touch()
        raise tools.BuildError

    def overtaken(folder):
        (folder / "start").touch()
        tools.once(target, lambda other: (other / "whole").touch())
        (folder / "end").touch()

    with pytest.raises(tools.BuildError):
        tools.once(target, failing)
    assert not any(tmp_path.iterdir())
    assert tools.once(target, overtaken) == target
    assert sorted(tmp_path.rglob("*")) == [target, target / "whole"]


def test_a_build_waits_for_another_in_the_same_folder(tmp_path):
    # With no index it fails as soon as it goes on.
    offline = users_environment(LIGHTGBM_SPARK_HOME=tmp_path, PIP_NO_INDEX=1)
    with tools.locked(tmp_path / "build"):
        second = subprocess.Popen(
            [COMMAND, "build-native"], env=offline, stderr=subprocess.PIPE, text=True
        )
        assert second.stderr.readline().startswith("Waiting for another build")
        with pytest.raises(subprocess.TimeoutExpired):
            second.wait(1)
        assert not (tmp_path / "build" / "native").exists()
    assert "Fetching the sources of LightGBM" in second.communicate()[1]


@pytest.mark.parametrize(
    ("driver", "chosen"), [("535.183.01", "twelve"), ("580.65.06", "thirteen"), ("", "thirteen")]
)
def test_nvcc_is_one_whose_code_the_driver_runs(tmp_path, monkeypatch, driver, chosen):
    programs = {
        "nvidia-smi": driver,
        "thirteen": "Cuda compilation tools, release 13.0, V13.0.88",
        "bin/nvcc": "Cuda compilation tools, release 12.4, V12.4.131",
    }
    (tmp_path / "bin").mkdir()
    for name, output in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{output}'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDACXX", str(tmp_path / "thirteen"))
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert tools.nvcc(tmp_path) == tmp_path / ("bin/nvcc" if chosen == "twelve" else chosen)


def test_an_old_driver_without_nvcc_gets_cuda_12(tmp_path, monkeypatch):
    monkeypatch.setattr(tools, "_gpus", lambda field: "550.54.15\n")
    monkeypatch.setattr(tools, "_version", lambda program, word_before: (0, 0))
    nvcc = tools.nvcc(NATIVE_HOME / "build")
    (tmp_path / "empty.cu").write_text("#include <cub/cub.cuh>\nint main() {}\n")
    run([nvcc, "-arch=sm_70", "empty.cu"], cwd=tmp_path)
    assert "release 12." in run([nvcc, "--version"])
