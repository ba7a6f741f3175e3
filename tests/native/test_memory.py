"""Data that is too large for the device is an ordinary error."""

import ctypes
import re
from contextlib import contextmanager

import lightgbm
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from learning import train, tree_text
from support import Table, plain_dataset, table

MIB = 1 << 20


@contextmanager
def gpu_filled_but_for(spare):
    driver = ctypes.CDLL("libcuda.so.1")
    context, memory = ctypes.c_void_p(), ctypes.c_void_p()
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    assert driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    assert driver.cuMemAlloc_v2(ctypes.byref(memory), ctypes.c_size_t(free.value - spare)) == 0
    try:
        yield
    finally:
        driver.cuMemFree_v2(memory)


@contextmanager
def host_kernels_with(spare):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOST_KERNELS_BYTES", str(spare))
        yield


def test_the_error_says_what_was_needed_and_what_was_free_and_the_next_fit_works(request):
    only = gpu_filled_but_for if request.config.getoption("--gpu") else host_kernels_with
    x = np.random.default_rng(0).integers(0, 9, (1 << 19, 128), dtype=np.int8).astype(np.float32)
    large, small = Table(x, x[:, 0]), Table(x[:5000], x[:5000, 0])
    expected = tree_text(train(small, 2, categorical=[]))

    with only(40 * MIB):
        with pytest.raises(lightgbm.basic.LightGBMError) as failure:
            train(large, 1, categorical=[], bin_construct_sample_cnt=1000)
        assert tree_text(train(small, 2, categorical=[])) == expected
    found = re.search(
        r"needs 64 MiB for the bins of the rows, .* has (\d+) MiB free", str(failure.value)
    )
    assert found, failure.value
    assert int(found[1]) <= 40


@pytest.mark.parametrize("columns", [3, 17, 130])
@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("binary", {"objective": "binary", "metric": "auc"}),
        ("multiclass", {"objective": "multiclass", "num_class": 4}),
        ("ranking", {"objective": "lambdarank"}),
    ],
    ids=["binary", "multiclass", "ranking"],
)
def test_a_fit_needs_no_more_than_the_documented_bytes(
    use_library, host_library, columns, task, params
):
    use_library(host_library)  # A GPU rounds each allocation up.
    data = table(task, 100_000)
    data.x = np.random.default_rng(0).integers(0, 9, (len(data.y), columns), dtype=np.int8)
    row_bytes = 1.25 * columns + 64 * params.get("num_class", 1)
    params = {"device_type": "cuda", "bagging_fraction": 0.5, "bagging_freq": 1, **params}
    training = plain_dataset(data, weighted=True)
    validation = plain_dataset(data, weighted=True, reference=training)
    with host_kernels_with(int(2 * len(data.y) * row_bytes) + 10 * MIB):
        booster = lightgbm.train({"verbosity": -1, **params}, training, 2, valid_sets=[validation])
    assert booster.current_iteration() == 2


def test_auc_is_left_to_the_host_when_the_device_has_no_room(use_library, host_library):
    use_library(host_library)
    data, held_out = table("binary", 1000), table("binary", 300_000)
    training = plain_dataset(data)
    params = {"objective": "binary", "metric": "auc", "device_type": "cuda", "verbosity": -1}
    with host_kernels_with(10 * MIB):
        booster = lightgbm.Booster(params, training)
    booster.add_valid(plain_dataset(held_out, reference=training), "held out").update()
    expected = roc_auc_score(held_out.y, booster.predict(held_out.x))
    assert booster.eval_valid()[0][2] == pytest.approx(expected, abs=1e-12)
