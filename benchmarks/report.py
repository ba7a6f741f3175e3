"""The measurements as a file, as tables and as a chart."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from cases import CASES, Case
from trial import Result

GIB = 1 << 30
PHASES = ("plan", "read", "findBins", "bin", "load", "boost", "verify")


@dataclass(frozen=True)
class Record:
    """One case, from one run on one machine. The results are by the contenders' names."""

    machine: str
    shape: str
    results: dict[str, Result]


def load(path: Path) -> dict[str, Record]:
    stored = json.loads(path.read_text()) if path.exists() else {}
    return {
        case: Record(
            record["machine"],
            record["shape"],
            {name: Result(**result) for name, result in record["results"].items()},
        )
        for case, record in stored.items()
    }


def save(records: dict[str, Record], path: Path) -> None:
    text = json.dumps({case.name: asdict(own) for case, own in _in_order(records)})
    rounded = json.loads(text, parse_float=lambda number: round(float(number), 5))
    path.write_text(json.dumps(rounded, indent=1) + "\n")


def tables(records: dict[str, Record]) -> str:
    lines = []
    for machine in dict.fromkeys(record.machine for _, record in _in_order(records)):
        lines += [f"On {machine}:", ""]
        lines += ["| Case | Contender | Seconds | Runs | Ratio | Target | Quality | GPU | Host |"]
        lines += ["|---|---|--:|--:|--:|---|---|--:|--:|"]
        for case, record in _in_order(records):
            lines += _rows(case, records) if record.machine == machine else []
        lines += [""]
    lines += [f"| Case | {' | '.join(PHASES)} |", "|---" + "|--:" * len(PHASES) + "|"]
    for case, record in _in_order(records):
        if "read" in (phases := record.results["ours"].phases):
            cells = [f"{phases[phase]:.2f}" if phase in phases else "" for phase in PHASES]
            lines += [f"| {case.name} | {' | '.join(cells)} |"]
    return "\n".join(lines)


def draw(records: dict[str, Record], path: Path) -> None:
    """Each case's ratio to its first peer, where that is XGBoost."""
    import matplotlib.pyplot as plt

    bars = {
        case.name: (ratio, case.peers[0].target)
        for case, record in _in_order(records)
        if case.peers and "xgboost" in (name := case.peers[0].contender.name).lower()
        if (ratio := _ratio(record, name))
    }
    if not bars:
        return
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": ""})
    figure, axes = plt.subplots(figsize=(7, 1 + 0.3 * len(bars)), layout="constrained")
    ratios, targets = zip(*bars.values(), strict=True)
    axes.barh(list(bars), ratios, color="#9dc3e6")
    for place, own in enumerate(ratios):
        axes.text(0, place, f" {own:.1f}x", verticalalignment="center")
    axes.scatter(targets, list(bars), marker="|", s=200, color="black", label="target")
    axes.set_xlabel("Times as fast as xgboost.spark on the same GPU, in a whole fit")
    axes.spines[["top", "right"]].set_visible(False)
    axes.invert_yaxis()
    axes.legend(frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def _in_order(records: dict[str, Record]) -> list[tuple[Case, Record]]:
    return [(case, records[case.name]) for case in CASES if case.name in records]


def _ratio(record: Record, peer: str) -> float | None:
    ours, theirs = record.results["ours"], record.results.get(peer, Result())
    return theirs.median / ours.median if ours.seconds and theirs.seconds else None


def _quality_marks(case: Case, records: dict[str, Record]) -> list[str]:
    """None if ours is known to be within 0.002 of LightGBM's AUC or NDCG, and 0.5% of its loss."""
    judge = records.get(case.judged_by or case.name)
    results = judge.results if judge else {}
    theirs = results.get("LightGBM CPU", results.get("lightgbm", Result())).quality
    if not theirs:
        return ["**not compared**"]
    is_unlike = any(
        abs(value - theirs[metric]) > (0.005 * theirs[metric] if metric == "loss" else 0.002)
        for metric, value in records[case.name].results["ours"].quality.items()
        if metric in theirs
    )
    return ["**unlike LightGBM's**"] if is_unlike else []


def _rows(case: Case, records: dict[str, Record]) -> list[str]:
    record = records[case.name]
    targets = {peer.contender.name: peer.target for peer in case.peers}
    rows = []
    for name, result in record.results.items():
        title = f"**{case.name}**, {record.shape}" if name == "ours" else ""
        if result.failure:
            rows.append(f"| {title} | {name} | {result.failure} | | | | | | |")
            continue
        ratio = _ratio(record, name) if targets.get(name) else None
        verdict = ""
        if ratio and (target := targets[name]):
            verdict = f"{target:.2g}" + ("" if ratio >= target else ", **missed**")
        elif name == "ours" and (most := case.most_seconds):
            verdict = f"{most} s" + ("" if result.median < most else ", **missed**")
        quality = [f"{metric} {value:.4f}" for metric, value in result.quality.items()]
        if name == "ours":
            quality += _quality_marks(case, records)
        is_timed = name == "ours" or targets.get(name)
        cells = [
            title,
            name,
            f"{result.median:.2f}" if is_timed else "",
            str(len(result.seconds)) if is_timed else "",
            f"{ratio:.2f}" if ratio else "",
            verdict,
            ", ".join(quality),
            f"{result.gpu_bytes / GIB:.1f}" if result.gpu_bytes else "",
            f"{result.host_bytes / GIB:.1f}" if is_timed else "",
        ]
        rows.append(f"| {' | '.join(cells)} |")
    return rows
