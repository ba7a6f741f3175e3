"""The wheel around the CUDA jar. tests/dist has the one with the real library."""

import sys

import dist
from support import run


def test_it_installs_alone_and_asks_no_index_for_anything(tmp_path):
    jar = tmp_path / "cuda.jar"
    jar.write_text("the library")
    dist.build_cuda_wheel(jar, tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    run(
        [sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site", wheel]
    )
    assert (tmp_path / "site/lightgbm_spark_cuda/cuda.jar").read_text() == "the library"
