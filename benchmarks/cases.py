"""The whole fits that are compared, with their peers and targets."""

from dataclasses import dataclass

import on_spark
from judges import LARGE_FIT, TUNED_FIT
from on_spark import MLLIB, SYNAPSE, XGBOOST, fits, ours
from plain import PLAIN_FIT
from trial import Contender
from workloads import DISCRETE, HASHED, ORDERED, TALL, Workload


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


def _fits(workload: Workload) -> list[Case]:
    from_columns = Case(
        f"fit/{workload.name}-columns",
        workload,
        fits(ours("cuda"), as_vector=False),
        [Peer(fits(XGBOOST, as_vector=False), 6), Peer(LARGE_FIT)],
    )
    from_vector = Case(
        f"fit/{workload.name}-vector",
        workload,
        fits(ours("cuda"), as_vector=True),
        [Peer(fits(XGBOOST, as_vector=True), 4)],
        judged_by=from_columns.name,
    )
    return [from_columns, from_vector]


_ON_CUDA, _ON_CPU = fits(ours("cuda"), as_vector=False), fits(ours("cpu"), as_vector=True)

CASES = [
    *_fits(TALL),
    *_fits(ORDERED),
    *_fits(DISCRETE),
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
]
