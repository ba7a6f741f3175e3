"""Seeded data, and ways to give it to Spark and to plain LightGBM."""

import itertools
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass, field
from pathlib import Path

import lightgbm
import numpy as np
import pyspark
from pyspark.ml.functions import array_to_vector
from pyspark.ml.linalg import SparseVector, Vectors

CHECKOUT = Path(__file__).resolve().parent.parent
# Outside the checkout, so that a fresh clone finds the objects that an earlier run compiled.
NATIVE_HOME = Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lightgbm-spark-tests"
)
WHEEL_LIBRARY = next(Path(lightgbm.__file__).parent.glob("lib/lib_lightgbm.*"))
SCALA = "2.12" if pyspark.__version__.startswith("3.") else "2.13"
EXAMPLES_JAR = CHECKOUT / f"examples/scala/target/scala-{SCALA}/examples_{SCALA}-1.jar"
CATEGORICAL = [4, 5]


@dataclass
class Table:
    x: np.ndarray
    y: np.ndarray
    columns: dict = field(default_factory=dict)

    def take(self, rows):
        return Table(self.x[rows], self.y[rows], {k: v[rows] for k, v in self.columns.items()})

    def by_label(self):
        """The order in which the workers' rows are least alike. A ranker's keep theirs."""
        return self if "query" in self.columns else self.take(np.argsort(self.y, kind="stable"))

    def widened(self):
        """Adds 70 noisy copies of the first columns, which compete with those for the splits.

        The workers of a row split then divide the features in a tree's first few waves.
        """
        noise = np.random.default_rng(0).normal(0, 0.3, (len(self.x), 70))
        return Table(np.c_[self.x, np.tile(self.x[:, :2], 35) + noise], self.y, self.columns)

    def frame(self, spark, vector=Vectors.dense, partitions=3, checkpointed=True):
        others = [values.tolist() for values in self.columns.values()]
        rows = list(zip(map(vector, self.x), self.y.tolist(), *others, strict=True))
        names = ["features", "label", *self.columns]
        frame = spark.createDataFrame(spark.sparkContext.parallelize(rows, partitions), names)
        # Later jobs then need no Python worker.
        return frame.localCheckpoint() if checkpointed else frame


def sparse(row):
    stored = np.flatnonzero(row)
    return SparseVector(len(row), stored, row[stored])


def rare_values(rows, columns=700):
    """About one cell in a hundred is not zero. Some columns are full, negative, NaN or constant."""
    rng = np.random.default_rng(0)
    shares = np.r_[1, 0.9, 0.5, 0, 0.3, 0.3, 0.1, np.full(columns - 7, 0.006)]
    x = rng.integers(1, 12, (rows, columns)).astype(float)
    x[:, [0, 2]] = rng.normal(size=(rows, 2))
    x[:, 1] = 1
    x[:, 6:40:3] *= -1
    x[:, [2, 9, 10]] = np.where(rng.random((rows, 3)) < 0.3, np.nan, x[:, [2, 9, 10]])
    x = np.where(rng.random(x.shape) < shares, x, 0)
    y = np.sin(np.nan_to_num(x, nan=2)) @ rng.normal(size=columns) + rng.normal(0, 0.1, rows)
    return Table(x, y.astype(np.float32), {"weight": rng.uniform(0.5, 2, rows)})


def table(task, rows=3000, seed=0, nans=True):
    """Floats, mostly zero and mostly one columns, two categorical ones, NaNs and weights."""
    rng = np.random.default_rng(seed)
    x = np.column_stack(
        [
            rng.normal(size=rows),
            rng.normal(size=rows).astype(np.float32),
            rng.exponential(size=rows) * (rng.random(rows) < 0.15),
            rng.random(rows) < 0.9,
            rng.integers(0, 4, rows),
            rng.integers(0, 40, rows),
            rng.integers(-300, 300, rows),
        ]
    )
    effect = np.random.default_rng(99).normal(size=40)
    score = np.sin(2 * x[:, 0]) + x[:, 1] * (x[:, 4] == 2) + x[:, 2] - x[:, 3] + x[:, 6] / 400
    score += effect[x[:, 5].astype(int)] + 0.3 * rng.normal(size=rows)
    if nans:
        for column in (0, 5):
            missing = rng.random(rows) < 0.1
            x[missing, column] = np.nan
            score[missing] += 1
    columns = {"weight": rng.uniform(0.2, 3, rows), "held_out": np.arange(rows) % 4 == 0}
    if task == "ranking":
        columns["query"] = np.sort(rng.integers(0, rows // 15, rows))
    labels = {
        "regression": score,
        "positive": np.exp(score / 3),
        "share": 1 / (1 + np.exp(-score)),
        "binary": score > -0.5,
        "multiclass": np.digitize(score, [-1.5, -0.5, 0.5]),
        "ranking": np.digitize(score, [-0.5, 0.5, 1.5]),
    }
    return Table(x, labels[task].astype(float), columns)


def generated(spark, rows, columns):
    """Regression rows that Spark makes by itself, and so quickly."""
    values = ", ".join(f"hash(id, {column}) / 2e9" for column in range(columns))
    frame = spark.range(0, rows, 1, 4).selectExpr(f"array({values}) AS x", "id % 2 = 0 AS held_out")
    frame = frame.selectExpr("*", "x[0] + x[1] * x[2] AS label")
    return frame.withColumn("features", array_to_vector("x"))


def plain_dataset(data, weighted=False, **options):
    query = data.columns.get("query")
    return lightgbm.Dataset(
        data.x,
        data.y,
        weight=data.columns["weight"] if weighted else None,
        group=None if query is None else np.unique(query, return_counts=True)[1],
        **options,
    )


def plain_model(data, rounds, weighted=False, categorical=CATEGORICAL, **params):
    dataset = plain_dataset(data, weighted, categorical_feature=categorical)
    return lightgbm.train({"verbosity": -1, **params}, dataset, rounds)


def whole_model(dataset, params):
    """Plain LightGBM's, up to any round of DART that leaves the trees which it dropped negated."""
    texts = []

    def keep(step):
        texts.append(step.model.model_to_string())

    lightgbm.train(params, dataset, callbacks=[keep])
    *_, last = itertools.takewhile(lambda text: "shrinkage=-" not in text, texts)
    return lightgbm.Booster(model_str=last)


def plain_metrics(model, data, weighted=False, **params):
    """What plain LightGBM measures for this model's scores on all of these rows."""
    booster = lightgbm.Booster(model_str=model.getNativeModel())
    scores = booster.predict(data.x, raw_score=True)
    if "average_output" in model.getNativeModel():
        scores /= booster.current_iteration()
    params = {"verbosity": -1, **params}
    measuring = lightgbm.Booster(params, plain_dataset(data, weighted, init_score=scores))
    return {name: value for _, name, value, _ in measuring.eval_train()}


def last_metrics(model, data_set):
    history = model.getTrainingReport().history
    return {series.metric: series.values[-1] for series in history if series.dataSet == data_set}


def column(frame, name):
    return np.array([row[0] for row in frame.select(name).collect()])


def outputs(model, frame):
    """What LightGBM's own predict would return."""
    scored = model.transform(frame)
    if "probability" not in scored.columns:
        return column(scored, "prediction")
    probability = column(scored, "probability")
    return probability[:, 1] if model.numClasses == 2 else probability


def plan_of(frame):
    return frame._jdf.queryExecution().executedPlan().toString().split("Initial Plan")[0]


def metric_of(frame, name):
    """Sums a metric over the scoring operators of a frame that has run; None if it has none."""
    pending, values = [frame._jdf.queryExecution().executedPlan()], []
    while pending:
        node = pending.pop()
        kind, children = node.nodeName(), node.children()
        if kind == "BatchEval":
            values.append(node.metrics().apply(name).value())
        elif kind == "AdaptiveSparkPlan":
            pending.append(node.executedPlan())
        elif kind.endswith("QueryStage"):
            pending.append(node.plan())
        pending += [children.apply(at) for at in range(children.size())]
    return sum(values) if values else None


def trees(model):
    return model.getNativeModel().split("end of trees")[0].split("Tree=0")[1]


def wait_until(is_met, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := is_met()):
        assert time.monotonic() < deadline, "It did not come about."
        time.sleep(0.02)
    return result


def users_environment(**more):
    """This process's, without what the tests and the package have set for Spark."""
    ours = {"PYSPARK_PYTHON", "SPARK_DIST_CLASSPATH", "SPARK_HOME", "SPARK_SCALA_VERSION"}
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    return {**inherited, **{name: str(value) for name, value in more.items()}}


def run(command, cwd=None, succeeds=True, **env):
    """Run a program as from a user's shell, and return all that it printed."""
    done = subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=users_environment(**env),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def run_python(folder, *parts, python=sys.executable, **options):
    """Run a program in a new Python process, and so in a new JVM."""
    script = folder / "program.py"
    script.write_text("\n".join(map(textwrap.dedent, parts)))
    return run([python, script], cwd=folder, **options)


def printed(output, name):
    """The value of the line `name: value`."""
    (line,) = (line for line in output.splitlines() if line.startswith(f"{name}:"))
    return line.removeprefix(f"{name}:").strip()
