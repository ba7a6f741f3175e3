"""The local SparkSession of the benchmarks, and the estimators whose whole fits they time."""

import os
import sys
from typing import Any

from pyspark.sql import SparkSession

from lightgbm_spark import LightGBMClassifier, LightGBMRegressor
from workloads import HASHED, Workload

TREES, LEAVES, BINS, LEARNING_RATE = 100, 255, 255, 0.1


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


def our_stage(device: str, workload: Workload, names: list[str] | None, trees: int) -> Any:
    """Reads the columns that `names` lists, or without those the vector `features`."""
    kind = LightGBMClassifier if workload.task == "binary" else LightGBMRegressor
    return kind(
        deviceType=device,
        featuresCols=names,
        numIterations=trees,
        numLeaves=LEAVES,
        maxBin=BINS,
        learningRate=LEARNING_RATE,
        showProgress=False,
    )


def xgboost_stage(workload: Workload, names: list[str] | None, trees: int) -> Any:
    from xgboost.spark import SparkXGBClassifier, SparkXGBRegressor

    kind = SparkXGBClassifier if workload.task == "binary" else SparkXGBRegressor
    features = names or "features"
    leaf_wise = {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": LEAVES}
    settings: dict[str, Any] = {"device": "cuda", "learning_rate": LEARNING_RATE, **leaf_wise}
    if workload.make is HASHED.make:
        settings |= {"enable_sparse_data_optim": True, "missing": 0.0}
    return kind(features_col=features, num_workers=1, n_estimators=trees, **settings)
