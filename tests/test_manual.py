"""The examples of the manual and the notebook run. `cuda` is that of the library under test."""

import re

import mlflow
import pytest
from pyspark.ml.feature import VectorAssembler

import lightgbm_spark
from programs import blocks
from support import CHECKOUT

PAGES = [
    str(p.relative_to(CHECKOUT)) for p in (*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md"))
]
EXAMPLES = {f"{page}:{at}": code for page in sorted(PAGES) for at, code in enumerate(blocks(page))}


@pytest.fixture(scope="module")
def given(spark):
    """What the examples take for granted."""
    rows = spark.range(0, 2000, 1, 2).selectExpr(
        "decimal(id % 97) AS distance",
        "string(id % 3) AS carrier",
        "string(id % 11) AS tailnum",
        "double(id % 97 + id % 3 * 20 > 70) AS label",
    )
    train = VectorAssembler(inputCols=["distance"], outputCol="features").transform(rows)
    columns = ["distance", "carrier", "tailnum"]
    model = lightgbm_spark.LightGBMClassifier(featuresCols=columns, numIterations=2).fit(rows)
    names = {"spark": spark, "lightgbm_spark": lightgbm_spark, "model": model}
    path = str(CHECKOUT / "tests" / "saved" / "synapseml-1.1.3" / "binary")
    return {**names, "train": train, "test": train, "frame": rows, "path": path}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(given, library_path, cuda_library, mlflow_store, tmp_path, name):
    library_path(cuda_library)
    public = {name: getattr(lightgbm_spark, name) for name in lightgbm_spark.__all__}
    exec(EXAMPLES[name], {**public, **given, "new_path": str(tmp_path / "new")})


def test_the_notebooks_cells_run(spark, library_path, cuda_library, mlflow_store):
    library_path(cuda_library)
    header, _, text = (CHECKOUT / "examples" / "databricks_notebook.py").read_text().partition("\n")
    assert header == "# Databricks notebook source"
    names = {}
    for cell in text.split("\n# COMMAND ----------\n"):
        exec(cell, names)
    assert (names["report"].device, names["scored"].count()) == ("cuda", 10_000)
    assert mlflow.last_active_run().data.metrics["test_auc"] == names["auc"] > 0.9


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    source = CHECKOUT / page
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", source.read_text()):
        target = source.parent / path if path else source
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles}
