"""Writes tests/saved/synapseml-1.1.3 with the real library. It needs PySpark 3.5 and Maven Central.

Each save lies beside what SynapseML itself predicted with it for the rows of `rows.json`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import SQLTransformer, VectorAssembler
from pyspark.sql import SparkSession

OUT = Path(__file__).resolve().with_name("synapseml-1.1.3")
PACKAGE = "com.microsoft.azure:synapseml-lightgbm_2.12:1.1.3"
OUTPUTS = ["rawPrediction", "probability", "prediction", "leaves", "shap"]


def main():
    builder = SparkSession.builder.master("local[1]").config("spark.jars.packages", PACKAGE)
    spark = builder.getOrCreate()
    from synapse.ml.lightgbm import LightGBMClassifier, LightGBMRanker, LightGBMRegressor

    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(400, 2)).round(2), rng.integers(0, 4, 400)]
    y = x[:, 0] + x[:, 1] * (x[:, 2] == 2) + rng.normal(size=400)
    rows = [
        (*map(float, x[i]), float(y[i]), float(y[i] > 0), float(np.digitize(y[i], [-1, 1])), i)
        for i in range(400)
    ]
    raw = spark.createDataFrame(rows, ["a", "größe", "c", "y", "two", "three", "id"])
    raw = raw.selectExpr("*", "int(id / 10) AS query", "id % 3 = 0 AS held_out")
    assembler = VectorAssembler(inputCols=["a", "größe", "c"], outputCol="features")
    frame = assembler.transform(raw)

    small = {"numLeaves": 4, "numTasks": 1, "categoricalSlotIndexes": [2]}
    few = {**small, "numIterations": 3, "leafPredictionCol": "leaves", "featuresShapCol": "shap"}
    stopping = {"validationIndicatorCol": "held_out", "earlyStoppingRound": 2, "learningRate": 0.6}
    binary = LightGBMClassifier(labelCol="two", **few).fit(frame)
    inner = Pipeline(stages=[assembler, LightGBMRegressor(labelCol="y", **few)]).fit(raw)
    multiclass = LightGBMClassifier(labelCol="three", objective="multiclass", **few).fit(frame)
    models = {
        "binary": binary.setStartIteration(1),
        "multiclass": multiclass.setThresholds([0.2, 0.6, 0.2]),
        "stopped": LightGBMRegressor(labelCol="y", **small, **stopping).fit(frame),
        "ranker": LightGBMRanker(labelCol="three", groupCol="query", **few).fit(frame),
        "pipeline": PipelineModel([SQLTransformer(statement="SELECT * FROM __THIS__"), inner]),
    }

    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    (OUT / "rows.json").write_text(json.dumps(x[:12].tolist()) + "\n")
    for name, model in models.items():
        model.save(str(OUT / name))
        scored = model.transform((raw if name == "pipeline" else frame).where("id < 12"))
        found = scored.orderBy("id").collect()
        expected = {
            column: np.array([row[column] for row in found]).tolist()
            for column in OUTPUTS
            if column in scored.columns
        }
        if name != "pipeline":
            expected["bestIteration"] = model.getBoosterBestIteration()
            expected["gain"] = model.getFeatureImportances("gain")
        (OUT / f"{name}.json").write_text(json.dumps(expected) + "\n")
    for checksum in OUT.rglob(".*.crc"):
        checksum.unlink()


if __name__ == "__main__":
    main()
