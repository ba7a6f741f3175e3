"""Measures a model on held-out rows with scikit-learn, whichever library trained it."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from sklearn import metrics

from workloads import Array, Rows, Workload, query_sizes

MOST_ROWS = 100_000


def held_out_loss(workload: Workload, objective: str, predict: Callable[[Array], Array]) -> float:
    """Returns the objective's own loss, or for a ranking one minus the NDCG of the first ten."""
    test = _test_rows(workload)
    return _loss(objective, test.y, np.asarray(predict(test.x.astype(np.float32)), np.float64))


@lru_cache(maxsize=1)
def _test_rows(workload: Workload) -> Rows:
    return replace(workload, held_out=min(workload.held_out, MOST_ROWS)).test()


def _loss(objective: str, labels: Array, predicted: Array) -> float:
    if objective == "lambdarank":
        cuts = np.cumsum(query_sizes(len(labels)))[:-1]
        queries = zip(np.split(2**labels - 1, cuts), np.split(predicted, cuts), strict=True)
        scores = [
            metrics.ndcg_score([gains], [own], k=10) for gains, own in queries if len(own) > 1
        ]
        return 1 - float(np.mean(scores))
    if objective == "multiclass":
        predicted = predicted / predicted.sum(axis=1, keepdims=True)
    measures: dict[str, Callable[[Array, Array], float]] = {
        "binary": metrics.log_loss,
        "multiclass": metrics.log_loss,
        "regression_l1": metrics.mean_absolute_error,
        "mape": lambda y, p: float(np.mean(np.abs(y - p) / np.maximum(1, y))),
        "quantile": lambda y, p: metrics.mean_pinball_loss(y, p, alpha=0.9),
        "poisson": metrics.mean_poisson_deviance,
        "tweedie": lambda y, p: metrics.mean_tweedie_deviance(y, p, power=1.5),
    }
    return float(measures.get(objective, metrics.mean_squared_error)(labels, predicted))
