"""Tables of figures as Markdown."""

import math
from collections.abc import Iterable


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def marked(ratio: float | None, least: float = 0, most: float = math.inf) -> str:
    """A ratio that misses its aim is bold, and one that was not measured is left out."""
    if ratio is None or math.isnan(ratio):
        return ""
    return f"{ratio:.2f}" if least <= ratio <= most else f"**{ratio:.2f}**"
