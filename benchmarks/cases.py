"""What is compared with what, and the targets."""

from dataclasses import dataclass

import on_spark
from boosters import PLAIN_FIT, PLAIN_SCORING, Variant, lightgbm_boosting, xgboost_boosting
from judges import LARGE_FIT, TUNED_FIT
from on_spark import MLLIB, SYNAPSE, XGBOOST, fits, ours
from trial import Contender
from workloads import CLASSES, DISCRETE, HASHED, MIXED, ORDERED, RANKING, TALL, Workload


@dataclass(frozen=True)
class Peer:
    """`target` is the least that its time should be over ours. One without is run for quality."""

    contender: Contender
    target: float | None = None
    workload: Workload | None = None  # If it is not that of the case.


@dataclass(frozen=True)
class Case:
    name: str
    workload: Workload
    ours: Contender
    peers: list[Peer]
    most_seconds: float | None = None
    judged_by: str = ""  # The case in which LightGBM has trained on the CPU, if not this one.


def _boosting(workload: Workload) -> Case:
    plain = Variant()
    peers = [
        Peer(xgboost_boosting(plain), 4),
        Peer(xgboost_boosting(plain, is_leaf_wise=False), 1),
        Peer(lightgbm_boosting("upstream CUDA", plain), 6),
        Peer(lightgbm_boosting("CPU", plain)),
    ]
    return Case(f"boost/{workload.name}", workload, lightgbm_boosting("ours", plain), peers)


def _variant(name: str, workload: Workload, variant: Variant) -> Case:
    peers = [Peer(xgboost_boosting(variant), 2.5), Peer(lightgbm_boosting("CPU", variant))]
    return Case(f"boost/{name}", workload, lightgbm_boosting("ours", variant), peers)


def _fit(workload: Workload, as_vector: bool) -> Case:
    name = f"fit/{workload.name}-{'vector' if as_vector else 'columns'}"
    peer = Peer(fits(XGBOOST, as_vector), 4 if as_vector else 6)
    return Case(
        name, workload, fits(ours("cuda"), as_vector), [peer], None, f"boost/{workload.name}"
    )


_ON_CUDA, _ON_CPU = fits(ours("cuda"), as_vector=False), fits(ours("cpu"), as_vector=True)

CASES = [
    _boosting(TALL),
    _variant("31-leaves", TALL, Variant(leaves=31)),
    _boosting(ORDERED),
    _boosting(DISCRETE),
    _variant("mixed", MIXED, Variant(bagging=0.8, validates=True)),
    _variant("classes", CLASSES, Variant()),
    _variant("ranking", RANKING, Variant()),
    *(_fit(own, as_vector) for own in (TALL, ORDERED, DISCRETE) for as_vector in (False, True)),
    Case(
        "tuning",
        TALL.with_rows(100_000),
        on_spark.tuning(ours("cuda")),
        [Peer(on_spark.tuning(XGBOOST), 4), Peer(TUNED_FIT)],
    ),
    Case(
        "large/discrete",
        DISCRETE.with_rows(2_700_000),
        _ON_CUDA,
        [Peer(LARGE_FIT)],
        most_seconds=60,
    ),
    Case(
        "large/tall",
        TALL.with_rows(10 * TALL.rows),
        _ON_CUDA,
        [
            Peer(Contender("ours, a tenth of the rows", _ON_CUDA.runs), 1 / 11, TALL),
            Peer(LARGE_FIT),
        ],
    ),
    Case(
        "cpu/tall",
        TALL.with_rows(2_000_000),
        _ON_CPU,
        [Peer(PLAIN_FIT, 1 / 1.3), Peer(fits(SYNAPSE, True), 1), Peer(fits(MLLIB, True), 1)],
    ),
    Case("cpu/hashed", HASHED, _ON_CPU, [Peer(PLAIN_FIT, 1 / 1.5)]),
    Case("cpu/transform", TALL, on_spark.scoring(as_vector=True), [Peer(PLAIN_SCORING, 0.8)]),
]
