"""These tests need an NVIDIA GPU and the result of `lightgbm-spark build-native`."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def asked_for(request):
    assert request.config.getoption("--gpu"), "Run these with `make test-gpu`, or pass --gpu."
