"""Times transform and SHAP beside plain LightGBM and XGBoost, on the CPU or on one GPU."""

import argparse
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession, functions

import parquet
from figures import marked, table
from lightgbm_spark import LightGBMClassificationModel
from machine import hardware
from on_spark import local_session
from score_models import MODELS, Model
from timing import repeated
from workloads import Array, Workload, training_rows

GPU_ROWS, GPU_EXPLAINED_FACTOR, COPIES = 10_000_000, 20, 10
ROWS_OF_CALL = 1 << 15


class Bench:
    def __init__(self, spark: SparkSession, options: argparse.Namespace, data: Path) -> None:
        self.spark, self.options, self.data = spark, options, data

    def seconds(self, run: Callable[[], object], is_on_jvm: bool = False) -> float:
        def forgetting() -> None:
            run()  # A peer's predictions can take much memory.

        return statistics.median(
            own.seconds for own in repeated(forgetting, self.options, is_on_jvm)
        )

    def of_peer(self, name: str, run: Callable[[], object]) -> float:
        return math.nan if name in self.options.skip else self.seconds(run)

    def rows(self, model: Model, count: int) -> Workload:
        return model.workload.with_rows(max(int(count * self.options.scale), 16))

    def frame(self, workload: Workload, as_vector: bool = False) -> DataFrame:
        return parquet.read(self.spark, workload, self.data, as_vector)

    def ours(self, model: Model, as_vector: bool = False) -> Any:
        text = model.of_lightgbm(self.data, self.options.scale).model_to_string()
        loaded = LightGBMClassificationModel.loadNativeModelFromString(text)
        loaded.setParams(inferenceDevice=self.options.device, featuresShapCol="shap")
        return loaded if as_vector else loaded.setFeaturesCols(parquet.column_names(model.workload))

    def xgboost(self, model: Model) -> Any:
        if "XGBoost" in self.options.skip:
            return None
        return model.of_xgboost(self.data, self.options.scale, self.options.device)

    def of_query(self, frame: DataFrame, value: Any) -> float:
        """Sums a value of every row, so that nothing is written and nothing can be left out."""
        return self.seconds(lambda: frame.agg(functions.sum(value)).collect(), is_on_jvm=True)

    def of_output(self, stage: Any, frame: DataFrame, output: str = "probability") -> float:
        return self.of_query(stage.transform(frame), functions.hash(output))

    def of_reading(self, frame: DataFrame, workload: Workload) -> float:
        return self.of_query(frame, functions.expr(" + ".join(parquet.column_names(workload))))


def row(name: str, rows: int, seconds: list[float], *ratios: str) -> list[str]:
    return [name, f"{rows:,}", *map(marked, seconds), *ratios]


def cpu_scoring(bench: Bench, model: Model) -> list[str]:
    workload = bench.rows(model, model.rows)
    x, frame, peer = training_rows(workload).x, bench.frame(workload), bench.xgboost(model)
    booster = model.of_lightgbm(bench.data, bench.options.scale)
    ours = bench.of_output(bench.ours(model), frame)
    reading = bench.of_reading(frame, workload)
    assembled = bench.of_output(bench.ours(model, True), bench.frame(workload, True))
    plain = bench.of_peer("LightGBM", lambda: booster.predict(x, num_threads=os.cpu_count()))
    theirs = bench.of_peer("XGBoost", lambda: peer.inplace_predict(x))
    ratios = marked(plain / ours, 2.5), marked(theirs / ours, 1)
    return row(model.name, workload.rows, [ours, reading, assembled, plain, theirs], *ratios)


def shap(bench: Bench, model: Model) -> list[str]:
    is_on_gpu = bench.options.device == "cuda"
    workload = bench.rows(model, model.explained * (GPU_EXPLAINED_FACTOR if is_on_gpu else 1))
    x, peer = training_rows(workload).x, bench.xgboost(model)
    ours = bench.of_output(bench.ours(model), bench.frame(workload), "shap")
    matrix = peer and model.matrix(x)
    theirs = bench.of_peer("XGBoost", lambda: peer.predict(matrix, pred_contribs=True))
    if is_on_gpu:
        return row(model.name, workload.rows, [ours, theirs], marked(theirs / ours, 1.5))
    booster = model.of_lightgbm(bench.data, bench.options.scale)
    plain = bench.of_peer("LightGBM", lambda: booster.predict(x, pred_contrib=True))
    ratios = marked(plain / ours, 15), marked(theirs / ours, 1.2)
    return row(model.name, workload.rows, [ours, plain, theirs], *ratios)


def scoring_without_spark(bench: Bench, model: Model, x: Array) -> Callable[[], object]:
    """Returns a function that sends these rows from the JVM's heap through the model on the GPU."""
    gateway: Any = bench.spark.sparkContext._gateway
    jvm = gateway.jvm
    scored = bench.ours(model).transform(bench.frame(bench.rows(model, 0))).select("probability")
    udf = scored._jdf.queryExecution().optimizedPlan().child().functions().head()
    scorer, outputs = udf.source(), jvm.PythonUtils.toSeq([udf.output()])
    features = list(scorer.forest().splits().features())
    columns = gateway.new_array(jvm.double, len(features), len(x))
    for at, feature in enumerate(features):
        values = jvm.java.nio.ByteBuffer.wrap(x[:, feature].astype(">f8").tobytes())
        values.asDoubleBuffer().get(columns[at])
    return partial(scorer.onGpu, outputs, columns, len(x))


def gpu_scoring(bench: Bench, model: Model) -> list[str]:
    import cupy

    workload, peer = bench.rows(model, GPU_ROWS), bench.xgboost(model)
    x = training_rows(workload).x
    call, calls = scoring_without_spark(bench, model, x[:ROWS_OF_CALL]), len(x) / ROWS_OF_CALL
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        ours = bench.seconds(
            lambda: list(threads.map(lambda _: call(), range(math.ceil(calls)))), is_on_jvm=True
        )
    resident = cupy.asarray(x)
    from_host = bench.of_peer("XGBoost", lambda: peer.inplace_predict(cupy.asarray(x)).get())
    from_gpu = bench.of_peer("XGBoost", lambda: peer.inplace_predict(resident)[0].get())
    return row(model.name, len(x), [ours, from_host, from_gpu], marked(from_host / ours, 1.5))


def of_xgboost_spark(bench: Bench, model: Model) -> Any:
    """Without cuDF it scores on the CPU. So it gets one tree, and a time that no GPU would beat."""
    from xgboost import XGBClassifier
    from xgboost.spark import SparkXGBClassifierModel

    classifier = XGBClassifier()
    classifier.load_model(bench.xgboost(model)[:1].save_raw())
    stage = SparkXGBClassifierModel(classifier)
    stage.set(stage.features_cols, parquet.column_names(model.workload))
    return stage.set_device(bench.options.device)


def gpu_transform(bench: Bench, model: Model) -> list[str]:
    workload = bench.rows(model, GPU_ROWS)
    frame = parquet.read_repeatedly(bench.spark, workload, bench.data, COPIES)
    ours, reading = bench.of_output(bench.ours(model), frame), bench.of_reading(frame, workload)
    theirs = math.nan
    if "xgboost.spark" not in bench.options.skip:
        scored = of_xgboost_spark(bench, model).transform(frame)
        theirs = bench.seconds(
            lambda: scored.agg(functions.sum(functions.hash("probability"))).collect()
        )
    ratios = marked(ours / reading, most=1.5), marked(theirs / ours, 5)
    return row(model.name, COPIES * workload.rows, [ours, reading, theirs], *ratios)


# For each device, the title and the columns of each table, and the function that fills a row.
OVER = ["Over LightGBM", "Over XGBoost"]
TABLES = {
    "cpu": {
        "transform": (["Ours", "Reading", "Assembled", "LightGBM", "XGBoost", *OVER], cpu_scoring),
        "shap": (["Ours", "LightGBM", "XGBoost", *OVER], shap),
    },
    "cuda": {
        "alone": (["Ours", "XGBoost", "XGBoost, no copies", "Over XGBoost"], gpu_scoring),
        "shap": (["Ours", "XGBoost", "Over XGBoost"], shap),
        "transform": (
            ["Ours", "Reading", "xgboost.spark, one tree", "Times reading", "Over xgboost.spark"],
            gpu_transform,
        ),
    },
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, [model.name for model in MODELS]
    add("--device", choices=TABLES, default="cpu")
    add("--models", nargs="+", choices=names, default=names)
    add("--tables", nargs="+", choices=TABLES["cuda"], default=list(TABLES["cuda"]))
    add("--skip", nargs="+", choices=["LightGBM", "XGBoost", "xgboost.spark"], default=[])
    add("--repeats", type=int, default=3)
    add("--patience", type=float, default=5, help="seconds after which a run is not repeated")
    add("--scale", type=float, default=1, help="a factor for the rows")
    add("--data", type=Path, help="a folder that keeps the models and Parquet files between runs")
    add("--heap", default="8g", help="of Spark")
    options = parser.parse_args()

    print(f"On {hardware()}:")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(local_session(options.heap), options, options.data or Path(scratch))
        bench.data.mkdir(parents=True, exist_ok=True)
        for title, (header, measure) in TABLES[options.device].items():
            chosen = [own for own in MODELS if own.name in options.models]
            if measure is gpu_transform:
                chosen = [own for own in chosen if own.name == "large"]
            rows = []
            for model in chosen if title in options.tables else []:
                rows.append(measure(bench, model))
                print(f"Ran {title}:", *rows[-1], file=sys.stderr, flush=True)
            if rows:
                print("\n" + table([f"`{title}`", "Rows", *header], rows), flush=True)


if __name__ == "__main__":
    main()
