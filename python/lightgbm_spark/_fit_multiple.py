"""The iterator of `fitMultiple`."""

import threading
import weakref
from collections.abc import Callable, Iterator
from typing import TypeVar

M = TypeVar("M")


class SharedFits(Iterator[tuple[int, M]]):
    """Runs `count` fits, and releases what they share after the last, or when it is dropped."""

    def __init__(self, fit: Callable[[int], M], count: int, release: Callable[[], None]) -> None:
        self._fit = fit
        self._indices = iter(range(count))
        self._unfinished = count
        self._lock = threading.Lock()
        self._release = weakref.finalize(self, release)
        # By then the JVM may be gone.
        self._release.atexit = False

    def __next__(self) -> tuple[int, M]:
        with self._lock:
            index = next(self._indices)
        try:
            return index, self._fit(index)
        finally:
            with self._lock:
                self._unfinished -= 1
                if not self._unfinished:
                    self._release()
