"""Real libraries of earlier LightGBM releases, from their wheels."""

import sys
import zipfile

import pytest
from numpy.testing import assert_allclose
from pyspark.errors import IllegalArgumentException

from lightgbm_spark import LightGBMClassifier
from support import CATEGORICAL, outputs, plain_model, run, table


def library_of(version, folder):
    download = ["download", "--no-deps", "--only-binary=:all:", f"lightgbm=={version}"]
    run([sys.executable, "-m", "pip", *download], cwd=folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return wheel.extract(next(n for n in wheel.namelist() if "lib_lightgbm." in n), folder)


def test_lightgbm_4_0_trains_as_it_is(spark, library_path, tmp_path):
    library = library_of("4.0.0", tmp_path)
    library_path(library)
    data = table("binary")
    frame = data.frame(spark)
    model = LightGBMClassifier(numIterations=5, categoricalSlotIndexes=CATEGORICAL).fit(frame)

    assert model.getTrainingReport().workers[0].library == library
    expected = plain_model(data, 5, objective="binary").predict(data.x)
    assert_allclose(outputs(model, frame), expected, rtol=0, atol=1e-6)
    with pytest.raises(IllegalArgumentException, match="library in use has no metric r2"):
        LightGBMClassifier(metric="r2").fit(frame)


def test_lightgbm_3_is_named_as_too_old(unreadable, library_path, tmp_path):
    library_path(library_of("3.3.5", tmp_path))
    with pytest.raises(IllegalArgumentException, match=r"(?s)older than LightGBM 4\.0.*Upgrade"):
        LightGBMClassifier(deviceType="cuda").fit(unreadable)
