"""A fit that runs while a test disturbs it."""

import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

from lightgbm_spark import _progress
from support import wait_until


class Running:
    """Waits for what the fit reports, since no delay suits both a busy machine and a GPU."""

    def __init__(self, thread, stage, frame):
        self._progress = None
        with mock.patch.multiple(_progress, has_viewer=lambda: True, bar_of=self._follow):
            self.future = thread.submit(stage.fit, frame)
            wait_until(lambda: self._progress is not None or self.future.done())

    def result(self):
        return self.future.result(300)

    def await_progress(self):
        """Until the driver hears of a later round than it has so far."""
        earlier = self._rounds()
        wait_until(lambda: self.future.done() or self._rounds() > earlier)
        assert not self.future.done(), f"The fit ended too soon, with {self.result()}."

    def _follow(self, progress, title):
        self._progress = progress
        return contextlib.nullcontext()

    def _rounds(self):
        return json.loads(self._progress.json()).get("rounds", 0)


@contextlib.contextmanager
def in_background(spark, stage, frame):
    """The fit is cancelled if the test leaves it running."""
    with ThreadPoolExecutor(1) as thread:
        fit = Running(thread, stage, frame)
        try:
            yield fit
        finally:
            while not fit.future.done():
                spark.sparkContext.cancelAllJobs()
                time.sleep(0.1)
