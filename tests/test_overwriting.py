"""A save replaces an earlier save, and nothing else."""

import pytest
from pyspark.ml import PipelineModel

from hard.ways import assert_refused
from lightgbm_spark import LightGBMRegressionModel, LightGBMRegressor
from support import table


@pytest.fixture(scope="module")
def models(spark):
    """Two that differ in their trees and their uids."""
    frame = table("regression").frame(spark)
    return [LightGBMRegressor(numIterations=count).fit(frame) for count in (1, 2)]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "name", ["notes.txt", "part-00000-data.csv", "part-0.txt.bak", "data/rows.parquet"]
)
def test_a_native_save_refuses_a_folder_with_other_files(models, tmp_path, name):
    models[0].saveNativeModel(str(tmp_path))
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text(models[0].getNativeModel() if "bak" in name else "mine")
    before = contents(tmp_path)
    assert_refused(lambda: models[1].saveNativeModel(str(tmp_path)), name.split("/")[0])
    assert contents(tmp_path) == before


@pytest.mark.every_spark
@pytest.mark.parametrize("name", ["model", "run-12:30", "a b[1]*"])
def test_both_kinds_of_save_replace_their_own_within_the_folder(models, tmp_path, name):
    native, whole = tmp_path / "native" / name, tmp_path / "whole" / name
    inodes = set()
    for model in models:
        model.saveNativeModel(str(native))
        model.write().overwrite().save(str(whole))
        inodes.add((native.stat().st_ino, whole.stat().st_ino))
    # A mount point can be neither renamed nor deleted.
    assert len(inodes) == 1
    (part,) = native.glob("part-*")
    loaded = LightGBMRegressionModel.loadNativeModelFromFile(str(native))
    assert part.read_text() == models[1].getNativeModel()
    assert loaded.getFeatureImportances() == models[1].getFeatureImportances()
    assert LightGBMRegressionModel.load(str(whole)).uid == models[1].uid
    assert sorted(path.name for path in whole.iterdir()) == ["metadata", "model"]


def test_a_save_keeps_the_files_beside_it(models, tmp_path):
    models[0].write().overwrite().save(str(tmp_path))
    mine = [tmp_path / name for name in ("notes.txt", "model/card.md", "metadata/owner")]
    for file in mine:
        file.write_text("mine")
    models[1].write().overwrite().save(str(tmp_path))
    assert [file.read_text() for file in mine] == ["mine"] * 3
    assert LightGBMRegressionModel.load(str(tmp_path)).uid == models[1].uid


def test_no_save_replaces_a_file(models, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("mine")
    assert_refused(lambda: models[0].saveNativeModel(str(file)), "is a file")
    assert_refused(lambda: models[0].write().overwrite().save(str(file)), "is a file")
    assert file.read_text() == "mine"


def test_a_save_over_a_pipeline_takes_only_what_a_pipeline_writes(models, tmp_path):
    folder = tmp_path / "model"
    PipelineModel([models[0]]).save(str(folder))
    (folder / "data").mkdir()
    (folder / "data" / "part-00000").write_text("mine")
    models[1].write().overwrite().save(str(folder))
    assert sorted(path.name for path in folder.iterdir()) == ["data", "metadata", "model"]
    assert (folder / "data" / "part-00000").read_text() == "mine"
