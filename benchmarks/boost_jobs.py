"""The jobs on which boosting alone is timed: gbm-bench's, Numerai's, and other usual ones."""

from dataclasses import dataclass, field, replace
from typing import Any

import workloads
from workloads import CLASSES, Workload


@dataclass(frozen=True)
class Job:
    """`params` are in LightGBM's words. A `metric` is measured on the held-out rows every round.

    A job with a `baseline` should take at most `most` times as long for a round as that other job.
    """

    name: str
    workload: Workload
    rounds: int
    params: dict[str, Any] = field(default_factory=dict)
    baseline: str = ""
    most: float = 1.3

    @property
    def settings(self) -> dict[str, Any]:
        task = self.workload.task
        classes = CLASSES if task == "multiclass" else 1
        return {"objective": task, "num_class": classes, "metric": "none"} | self.params


SHALLOW = {"num_leaves": 63, "max_depth": 6, "lambda_l2": 1}
DEEP = {"num_leaves": 1023, "max_depth": 10, "lambda_l2": 1}
LEAFY = {"num_leaves": 255}
NUMERAI = {"num_leaves": 32, "max_depth": 5, "feature_fraction": 0.1, "learning_rate": 0.01}
NUMERAI_DEEP = NUMERAI | {
    "num_leaves": 1024,
    "max_depth": 10,
    "learning_rate": 0.001,
    "min_data_in_leaf": 2000,
}
BAGGING = {"bagging_fraction": 0.8, "bagging_freq": 1}

_HIGGS = replace(workloads.TALL, held_out=workloads.TALL.rows // 5)
_NUMERAI = workloads.DISCRETE.with_rows(1_000_000)


def _shallow_and_deep(name: str, workload: Workload, rounds: int) -> list[Job]:
    return [
        Job(f"{name}/shallow", workload, rounds, SHALLOW),
        Job(f"{name}/deep", workload, rounds, DEEP),
    ]


def _loss(objective: str, most: float) -> Job:
    params = SHALLOW | {"objective": objective}
    rounds = 10 if objective == "mape" else 30  # Falcata takes two seconds for each of these.
    return Job(f"losses/{objective}", workloads.AMOUNTS, rounds, params, "losses/regression", most)


JOBS = [
    Job("fraud/shallow", workloads.FRAUD, 500, SHALLOW),
    *_shallow_and_deep("year", workloads.YEAR, 500),
    *_shallow_and_deep("covtype", workloads.COVTYPE, 100),
    *_shallow_and_deep("higgs", _HIGGS, 100),
    Job("higgs/defaults", _HIGGS, 100),
    Job("higgs/255-leaves", _HIGGS, 100, LEAFY),
    Job("higgs/watched", _HIGGS, 100, SHALLOW | {"metric": "binary_logloss"}, "higgs/shallow"),
    *_shallow_and_deep("epsilon", workloads.EPSILON, 30),
    *_shallow_and_deep("airline", workloads.AIRLINE, 30),
    Job("numerai/example", _NUMERAI, 300, NUMERAI),
    Job("numerai/deep", _NUMERAI, 100, NUMERAI_DEEP),
    Job("clicks/shallow", workloads.CLICKS, 10, SHALLOW),
    Job("clicks/255-leaves", workloads.CLICKS, 10, LEAFY),
    Job("mixed/bagging", workloads.MIXED, 50, LEAFY | BAGGING),
    Job(
        "ranking/ndcg",
        workloads.RANKING,
        30,
        SHALLOW | {"metric": "ndcg", "eval_at": 10},
        "higgs/watched",
    ),
    Job("flights", workloads.FLIGHTS, 200, {"num_leaves": 63, "cat_smooth": 200}),
    Job("losses/regression", workloads.AMOUNTS, 30, SHALLOW),
    *(_loss(objective, 1.3) for objective in ("tweedie", "poisson", "huber")),
    *(_loss(objective, 2) for objective in ("regression_l1", "quantile", "mape")),
]
