"""These tests need an NVIDIA GPU and the result of `lightgbm-spark build-native`."""

import pytest

from support import run


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory, card):
    """Keeps the built library in sight, and shows NVIDIA's OpenCL driver where nothing lists it."""
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCL_ICD_VENDORS", str(vendors))
        patch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
        yield


@pytest.fixture(scope="session")
def card():
    """The name of the first GPU. Where there is none, every test fails."""
    return run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]).splitlines()[0]
