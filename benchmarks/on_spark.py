"""Contenders that work on Parquet files, in a local SparkSession with all cores."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyspark
from pyspark.ml.classification import GBTClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.functions import vector_to_array
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from pyspark.sql import DataFrame, SparkSession

import parquet
from lightgbm_spark import LightGBMClassifier, LightGBMRegressor
from plain import (
    BINS,
    LEARNING_RATE,
    LEAVES,
    PENALTIES,
    RATES,
    TREES,
    predict_with,
)
from trial import Contender, Run, Setup, Unavailable
from workloads import HASHED, Workload

WARM_UP_ROWS = 20_000
SYNAPSEML = "com.microsoft.azure:synapseml-lightgbm_2.12:1.1.3"


@dataclass(frozen=True)
class Library:
    """`stage` takes the workload, its columns or None for the vector, and the number of trees."""

    name: str
    stage: Callable[[Workload, list[str] | None, int], Any]
    predict: Callable[[Any, Any], Any]
    phases: Callable[[Any], dict[str, float]] = lambda model: {}
    tuned: tuple[str, str] = ("", "")
    packages: str = ""


def local_session(heap: str, packages: str = "", memory_fraction: float = 0.6) -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable  # For the workers of xgboost.spark.
    settings = {
        "spark.driver.memory": heap,
        "spark.driver.maxResultSize": "0",
        "spark.jars.packages": packages,
        "spark.memory.fraction": str(memory_fraction),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def fits(library: Library, as_vector: bool) -> Contender:
    def runs(workload: Workload, setup: Setup) -> Iterator[Run]:
        if library.packages and pyspark.__version__ >= "4":
            raise Unavailable("needs PySpark 3.5")
        spark = local_session(setup.heap, library.packages)
        frame = parquet.read(spark, workload, setup.data, as_vector)
        names = None if as_vector else parquet.column_names(workload)
        few = parquet.read(spark, workload.with_rows(WARM_UP_ROWS), setup.data, as_vector)
        library.stage(workload, names, 2).fit(few)
        while True:
            start = time.perf_counter()
            model = library.stage(workload, names, TREES).fit(frame)
            seconds = time.perf_counter() - start
            yield Run(seconds, partial(library.predict, model), library.phases(model))

    return Contender(library.name, runs)


def tuning(library: Library) -> Contender:
    """Ten settings in three folds, and then the best on all rows."""

    def runs(workload: Workload, setup: Setup) -> Iterator[Run]:
        frame = parquet.read(local_session(setup.heap), workload, setup.data, as_vector=True)
        evaluator = BinaryClassificationEvaluator()
        evaluator.evaluate(library.stage(workload, None, 2).fit(frame).transform(frame))
        stage = library.stage(workload, None, TREES)
        rate, penalty = map(stage.getParam, library.tuned)
        grid = ParamGridBuilder().addGrid(rate, RATES).addGrid(penalty, PENALTIES)
        search = CrossValidator(
            estimator=stage, estimatorParamMaps=grid.build(), evaluator=evaluator, seed=0
        )
        while True:
            start = time.perf_counter()
            best = search.fit(frame).bestModel
            seconds = time.perf_counter() - start
            yield Run(seconds, partial(library.predict, best), library.phases(best))

    return Contender(library.name, runs)


def ours(device: str) -> Library:
    def stage(workload: Workload, names: list[str] | None, trees: int) -> Any:
        kind = LightGBMClassifier if workload.task == "binary" else LightGBMRegressor
        return kind(
            deviceType=device,
            featuresCols=names,
            numIterations=trees,
            numLeaves=LEAVES,
            maxBin=BINS,
            learningRate=LEARNING_RATE,
        )

    return Library(
        "ours",
        stage,
        lambda model, x: predict_with(model.getNativeModel(), x),
        lambda model: dict(model.getTrainingReport().seconds),
        tuned=("learningRate", "lambdaL2"),
    )


def _xgboost_stage(workload: Workload, names: list[str] | None, trees: int) -> Any:
    from xgboost.spark import SparkXGBClassifier, SparkXGBRegressor

    kind = SparkXGBClassifier if workload.task == "binary" else SparkXGBRegressor
    features = names or "features"
    leaf_wise = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": LEAVES}
    settings = {"device": "cuda", "learning_rate": LEARNING_RATE, **leaf_wise}
    if workload.make is HASHED.make:
        settings |= {"enable_sparse_data_optim": True, "missing": 0.0}
    return kind(features_col=features, num_workers=1, n_estimators=trees, **settings)


def _xgboost_predict(model: Any, x: Any) -> Any:
    booster = model.get_booster()
    booster.set_param({"device": "cpu"})
    return booster.inplace_predict(x, validate_features=False)


class _SynapseML:
    """Through its Scala class, which needs none of its Python package."""

    def __init__(self, workload: Workload, names: list[str] | None, trees: int) -> None:
        jvm: Any = SparkSession.active()._jvm
        self._stage = jvm.com.microsoft.azure.synapse.ml.lightgbm.LightGBMClassifier()
        self._stage.setNumIterations(trees).setNumLeaves(LEAVES).setMaxBin(BINS)
        self._stage.setLearningRate(LEARNING_RATE).setVerbosity(-1)

    def fit(self, frame: DataFrame) -> Any:
        return self._stage.fit(frame._jdf)


def _mllib_stage(workload: Workload, names: list[str] | None, trees: int) -> Any:
    """It grows level by level, and depth 8 allows as many leaves."""
    return GBTClassifier(maxIter=trees, maxDepth=8, maxBins=BINS, stepSize=LEARNING_RATE)


def _mllib_predict(model: Any, x: Any) -> Any:
    frame = SparkSession.active().createDataFrame([(Vectors.dense(r),) for r in x], ["features"])
    scored = model.transform(frame)
    return [row[0] for row in scored.select(vector_to_array(scored["probability"])[1]).collect()]


XGBOOST = Library(
    "xgboost.spark", _xgboost_stage, _xgboost_predict, tuned=("learning_rate", "reg_lambda")
)
SYNAPSE = Library(
    "SynapseML",
    _SynapseML,
    lambda model, x: predict_with(model.getNativeModel(), x),
    packages=SYNAPSEML,
)
MLLIB = Library("MLlib GBT", _mllib_stage, _mllib_predict)
