"""Fixtures for the builds of our library."""

import ctypes
import gc
import os
from pathlib import Path

import lightgbm
import pytest

from lightgbm_spark import _installation, _native_build
from native_workers import route_boosters
from support import CHECKOUT, NATIVE_HOME


@pytest.fixture(scope="session")
def host_library():
    """The learner over tests/native/host_kernels.cpp. HOST_KERNELS_LIBRARY names a prebuilt one."""
    if prebuilt := os.environ.get("HOST_KERNELS_LIBRARY"):
        return Path(prebuilt)
    kernels = f"-DLIGHTGBM_SPARK_HOST_KERNELS={CHECKOUT}/tests/native/host_kernels.cpp"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTGBM_SPARK_HOME", str(NATIVE_HOME))
        with _native_build.compiled("host_lightgbm", [kernels], os.cpu_count()) as objects:
            return objects / "host" / "lib_lightgbm.so"


@pytest.fixture(scope="session")
def cuda_library(request):
    """The library whose device_type=cuda is under test."""
    if request.config.getoption("--gpu"):
        return _installation.cuda_jar().with_name("lib_lightgbm.so")
    return request.getfixturevalue("host_library")


@pytest.fixture
def use_library(monkeypatch):
    """Makes `lightgbm` call another library until the end of the test."""

    def use(path):
        gc.collect()  # A handle is freed by the library that made it.
        library = ctypes.CDLL(str(path))
        library.LGBM_GetLastError.restype = ctypes.c_char_p
        route_boosters(library)
        monkeypatch.setattr(lightgbm.basic, "_LIB", library)
        return library

    yield use
    gc.collect()
