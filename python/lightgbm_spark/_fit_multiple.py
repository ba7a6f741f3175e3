"""The iterator that `fitMultiple` returns, whose fits share one cache of the input."""

import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TypeVar

M = TypeVar("M")


class SharedFits(Iterator[tuple[int, M]]):
    """Runs `count` fits, and releases what they share when none is running or likely to follow."""

    def __init__(self, fit: Callable[[int], M], count: int, release: Callable[[], None]) -> None:
        self._fit, self._count, self._release = fit, count, release
        self._started = self._running = 0
        self._has_failed = False
        self._lock = threading.Lock()
        self._when_dropped = weakref.finalize(self, release)
        self._when_dropped.atexit = False  # At exit the JVM may be gone.

    def __next__(self) -> tuple[int, M]:
        with self._lock:
            if (index := self._started) == self._count:
                raise StopIteration
            self._started += 1
            self._running += 1
        try:
            return index, self._fit(index)
        except BaseException:
            # A notebook keeps the traceback and with it this iterator, so after a failure the
            # release cannot wait for garbage collection.
            self._has_failed = True
            raise
        finally:
            self._finish()

    def _finish(self) -> None:
        with self._lock:
            self._running -= 1
            if self._running:
                return
            if self._started == self._count:
                self._when_dropped()
            elif self._has_failed:
                self._has_failed = False
                self._release()
