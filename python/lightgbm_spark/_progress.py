"""The progress bar of a fit."""

import contextlib
import json
import sys
import threading
from collections.abc import Iterator
from typing import Any

_POLL_SECONDS = 0.2


def has_viewer() -> bool:
    """Returns whether the output goes to a notebook or a terminal.

    A bar would only fill a batch job's output with redrawn lines, and Spark's log has the same
    facts.
    """
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def bar_of(progress: Any, title: str) -> Iterator[None]:
    """Follows the JVM's Progress from another thread, since the fit blocks this one."""
    from tqdm.auto import tqdm  # In a notebook, its import may warn of missing widgets.

    done = threading.Event()

    def draw() -> None:
        if step := json.loads(progress.json()):
            bar.total = step["total"]
            # The validation metrics come last. A NaN arrives as a string.
            metrics = {name: float(value) for name, value in list(step["metrics"].items())[-2:]}
            text = ", ".join(f"{name}={value:.5g}" for name, value in metrics.items())
            bar.set_postfix_str(text, refresh=False)
            bar.update(step["rounds"] - bar.n)
        bar.refresh()

    def follow() -> None:
        while not done.wait(_POLL_SECONDS):
            draw()

    with tqdm(desc=title, unit=" rounds") as bar:
        follower = threading.Thread(target=follow, name="lightgbm-spark progress", daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
        draw()
