"""Summaries of a model's SHAP values over the rows of a DataFrame."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame, functions

from lightgbm_spark._errors import refusal

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

# ModelCalls.scala looks for this column.
_EXPLAIN = "_lightgbm_spark_explain"
# Not a seed that users choose, since rand() would then repeat the values of their own column.
_SEED = 1_873_462_091
_NO_ROWS = "A summary of SHAP values needs at least one row, but the input has none."


def importance(model: Any, frame: DataFrame) -> "pandas.Series":
    import pandas

    names = _feature_names(model)
    means = (
        _explained(model, frame)
        .select(functions.posexplode(vector_to_array(functions.col("shap"))))
        .groupBy("pos")
        .agg(functions.avg(functions.abs("col")))
        .collect()
    )
    if not means:
        raise refusal(_NO_ROWS)
    by_class = np.array([mean for _, mean in sorted(means)]).reshape(-1, len(names) + 1)
    series = pandas.Series(by_class.sum(axis=0)[:-1], pandas.Index(names, name="feature"))
    return series.rename("mean_abs_shap").sort_values(ascending=False, kind="stable")


def plot(
    model: Any, frame: DataFrame, rows: int, features: int, label: int, ax: "Axes | None"
) -> "Axes":
    import pandas
    from matplotlib import pyplot

    names, classes = _feature_names(model), model.getBoosterNumClasses()
    if rows < 1 or features < 1:
        raise refusal(f"max_rows and max_features must be at least 1, not {rows} and {features}.")
    if not 0 <= label < classes:
        raise refusal(f"class_index is {label}, but the model explains {classes} raw scores.")
    sample = _explained(model, frame.orderBy(functions.rand(_SEED)).limit(rows)).collect()
    if not sample:
        raise refusal(_NO_ROWS)
    shap = np.array([row.shap.toArray() for row in sample]).reshape(len(sample), classes, -1)
    shap = shap[:, label, :-1]
    shown = np.argsort(-np.abs(shap).mean(axis=0), kind="stable")[:features][::-1]

    ax = ax or pyplot.subplots(figsize=(8, 1.5 + 0.4 * len(shown)), layout="constrained")[1]
    colours = pyplot.get_cmap("coolwarm").with_extremes(bad="grey")
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(sample))
    for height, feature in enumerate(shown):
        ranks = pandas.Series([row["values"][int(feature)] for row in sample]).rank(pct=True)
        style: Any = {"cmap": colours, "vmin": 0, "vmax": 1, "plotnonfinite": True}
        dots = ax.scatter(shap[:, feature], height + jitter, s=8, c=ranks, **style)
    ax.axvline(0, color="grey", linewidth=0.5)
    ax.set_yticks(range(len(shown)), [names[feature] for feature in shown], parse_math=False)
    ax.set_xlabel("SHAP value")
    bar = ax.figure.colorbar(dots, ax=ax, label="Feature value")
    bar.set_ticks([0, 1], labels=["low", "high"])
    return ax


def _feature_names(model: Any) -> list[str]:
    """A model text that was cut down for serving may have no names."""
    names = model.getFeatureNames() or [f"Column_{at}" for at in range(model.numFeatures)]
    return cast(list[str], names)


def _explained(model: Any, frame: DataFrame) -> DataFrame:
    """Returns the columns `shap` and `values`, which are the features as the trees read them."""
    return cast(DataFrame, model.transform(frame.withColumn(_EXPLAIN, functions.lit(True))))
