"""Whole fits of a binary classifier on the CPU, with the same settings in each library."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import pyspark
from pyspark.ml.classification import GBTClassifier
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import Vectors
from pyspark.sql import DataFrame, SparkSession

import parquet
from machine import Unavailable
from on_spark import BINS, LEARNING_RATE, LEAVES, local_session, our_stage
from workloads import Array, Workload, training_rows

SYNAPSEML = "com.microsoft.azure:synapseml-lightgbm_2.12:1.1.3"

# Takes the number of trees, and returns the model.
Fit = Callable[[int], Any]


@dataclass(frozen=True)
class Setup:
    data: Path
    heap: str

    def frame(self, workload: Workload, packages: str = "") -> DataFrame:
        return parquet.read(local_session(self.heap, packages), workload, self.data, as_vector=True)


@dataclass(frozen=True)
class Library:
    """`prepare` makes the rows, off the clock. `predict` gives a model's probabilities."""

    prepare: Callable[[Workload, Setup], Fit]
    predict: Callable[[Any, Array], Any]


def _ours(workload: Workload, setup: Setup) -> Fit:
    frame = setup.frame(workload)
    return lambda trees: our_stage("cpu", workload, None, trees).fit(frame)


def _lightgbm(workload: Workload, setup: Setup) -> Fit:
    rows = training_rows(workload)
    params = {
        "objective": workload.task,
        "num_leaves": LEAVES,
        "max_bin": BINS,
        "learning_rate": LEARNING_RATE,
        "metric": "none",
        "num_threads": os.cpu_count(),
        "verbosity": -1,
    }
    return lambda trees: lightgbm.train(params, lightgbm.Dataset(rows.x, rows.y), trees)


def _synapseml(workload: Workload, setup: Setup) -> Fit:
    """Calls its Scala class, which needs none of its Python package."""
    if pyspark.__version__ >= "4":
        raise Unavailable("needs PySpark 3.5")
    frame = setup.frame(workload, SYNAPSEML)
    jvm: Any = frame.sparkSession._jvm
    stage = jvm.com.microsoft.azure.synapse.ml.lightgbm.LightGBMClassifier()
    stage.setNumLeaves(LEAVES).setMaxBin(BINS).setLearningRate(LEARNING_RATE).setVerbosity(-1)
    return lambda trees: stage.setNumIterations(trees).fit(frame._jdf)


def _mllib(workload: Workload, setup: Setup) -> Fit:
    """MLlib grows its trees level by level, and depth 8 allows as many leaves."""
    frame = setup.frame(workload)
    stage = GBTClassifier(maxDepth=8, maxBins=BINS, stepSize=LEARNING_RATE)
    return lambda trees: stage.setMaxIter(trees).fit(frame)


def _predict_natively(model: Any, x: Array) -> Any:
    return lightgbm.Booster(model_str=model.getNativeModel()).predict(x)


def _predict_with_mllib(model: Any, x: Array) -> Any:
    frame = SparkSession.active().createDataFrame([(Vectors.dense(r),) for r in x], ["features"])
    scored = model.transform(frame)
    return [row[0] for row in scored.select(vector_to_array(scored["probability"])[1]).collect()]


LIBRARIES = {
    "ours": Library(_ours, _predict_natively),
    "LightGBM": Library(_lightgbm, lightgbm.Booster.predict),
    "SynapseML": Library(_synapseml, _predict_natively),
    "MLlib": Library(_mllib, _predict_with_mllib),
}
