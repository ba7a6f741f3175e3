"""Our CUDA learner through Python's own `lightgbm`: on the host kernels, or with --gpu on a GPU."""

import pytest


@pytest.fixture(autouse=True)
def in_place_of_lightgbms_own(use_library, cuda_library):
    use_library(cuda_library)
