"""The timings of boosting as a file, and as tables that hold them against their targets."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from boost_jobs import JOBS, Job
from figures import marked, table

EXACT_PEERS = ["XGBoost", "Falcata"]
QUANTIZED_PEERS = ["Falcata, fixedpoint", "Falcata, stochastic"]
# The least that the fastest peer's time should be over ours: in each job, and over all jobs.
TARGET, MEAN_TARGET = 1.2, 2
LOSS_TOLERANCE = 0.005


@dataclass(frozen=True)
class Outcome:
    """`seconds` is the median of `runs` runs, and `loss` is that of the held-out rows."""

    seconds: float = 0
    runs: int = 0
    loss: float = 0
    failure: str = ""


@dataclass
class Results:
    """The outcomes by job and then by mode."""

    gpu: str = ""
    outcomes: dict[str, dict[str, Outcome]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path | None) -> "Results":
        if path is None or not path.exists():
            return Results()
        stored = json.loads(path.read_text())
        outcomes = {
            job: {mode: Outcome(**outcome) for mode, outcome in modes.items()}
            for job, modes in stored["outcomes"].items()
        }
        return Results(stored["gpu"], outcomes)

    def save(self, path: Path) -> None:
        rounded = json.loads(json.dumps(asdict(self)), parse_float=lambda n: round(float(n), 5))
        path.write_text(json.dumps(rounded, indent=1) + "\n")

    def of(self, job: str, mode: str) -> Outcome | None:
        outcome = self.outcomes.get(job, {}).get(mode)
        return outcome if outcome and not outcome.failure else None

    def fastest(self, job: str, modes: Iterable[str]) -> float | None:
        return min((own.seconds for mode in modes if (own := self.of(job, mode))), default=None)

    def ratio(self, job: str, ours: str, peers: Iterable[str]) -> float | None:
        own, theirs = self.fastest(job, [ours]), self.fastest(job, peers)
        return theirs / own if own and theirs else None


def tables(results: Results) -> str:
    jobs = [job for job in JOBS if job.name in results.outcomes]
    parts = [_speed(results, jobs), _means(results, jobs), _costs(results, jobs)]
    return "\n\n".join([f"On {results.gpu or 'no GPU'}:", *parts, _quality(results, jobs)])


def _speed(results: Results, jobs: list[Job]) -> str:
    def row(job: Job) -> list[str]:
        def per_round(*modes: str) -> str:
            if seconds := results.fastest(job.name, modes):
                return f"{1000 * seconds / job.rounds:.2f}"
            return results.outcomes[job.name].get(modes[0], Outcome()).failure

        exact = results.ratio(job.name, "ours", EXACT_PEERS)
        quantized = results.ratio(job.name, "ours, quantized", EXACT_PEERS + QUANTIZED_PEERS)
        return [
            job.name,
            str(job.rounds),
            *map(per_round, ["ours", *EXACT_PEERS]),
            marked(exact, TARGET),
            per_round("ours, quantized"),
            per_round(*QUANTIZED_PEERS),
            marked(quantized, TARGET),
        ]

    header = ["Job", "Rounds", "Ours", *EXACT_PEERS, "Ratio"]
    return table([*header, "Ours, quantized", "Falcata, quantized", "Ratio"], map(row, jobs))


def _means(results: Results, jobs: list[Job]) -> str:
    comparisons = [
        ("Ours against XGBoost", "ours", ["XGBoost"], 0),
        ("Ours against Falcata", "ours", ["Falcata"], 0),
        ("Ours against the faster of them", "ours", EXACT_PEERS, MEAN_TARGET),
        (
            "Ours, quantized, against the fastest in any mode",
            "ours, quantized",
            EXACT_PEERS + QUANTIZED_PEERS,
            MEAN_TARGET,
        ),
    ]
    rows = []
    for title, ours, peers, target in comparisons:
        ratios = {job.name: own for job in jobs if (own := results.ratio(job.name, ours, peers))}
        if ratios:
            mean, worst = (
                statistics.geometric_mean(ratios.values()),
                min(ratios, key=ratios.__getitem__),
            )
            rows.append([title, marked(mean, target), f"{ratios[worst]:.2f} on {worst}"])
    return table(["Comparison", "Geometric mean", "Worst job"], rows)


def _costs(results: Results, jobs: list[Job]) -> str:
    rows, rounds = [], {job.name: job.rounds for job in jobs}
    for job in jobs:
        own, base = results.of(job.name, "ours"), results.of(job.baseline, "ours")
        if own and base:
            ratio = marked(
                own.seconds / job.rounds / (base.seconds / rounds[job.baseline]), most=job.most
            )
            rows.append([f"{job.name} over {job.baseline}", ratio, f"{job.most:g}"])
    return table(["Our own times", "Ratio", "At most"], rows)


def _quality(results: Results, jobs: list[Job]) -> str:
    def row(job: Job) -> list[str]:
        def loss(mode: str, judge: str = "") -> str:
            own, theirs = results.of(job.name, mode), results.of(job.name, judge)
            if not own:
                missing = results.outcomes[job.name].get(mode, Outcome(failure="not run"))
                return missing.failure if mode.startswith("LightGBM") else ""
            is_unlike = theirs and abs(own.loss - theirs.loss) > LOSS_TOLERANCE * theirs.loss
            return f"**{own.loss:.4f}**" if is_unlike else f"{own.loss:.4f}"

        return [
            job.name,
            loss("ours", "LightGBM"),
            *map(loss, ["LightGBM", *EXACT_PEERS]),
            loss("ours, quantized", "LightGBM, quantized"),
            loss("LightGBM, quantized"),
        ]

    header = ["Held-out loss", "Ours", "LightGBM", *EXACT_PEERS]
    return table([*header, "Ours, quantized", "LightGBM, quantized"], map(row, jobs))
