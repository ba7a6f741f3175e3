"""Workers of our library as threads of this process, with the two collectives in memory."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, POINTER, c_int, c_void_p

import lightgbm
import numpy as np

from support import CATEGORICAL, plain_dataset

_INTS = POINTER(c_int)
_REDUCER = CFUNCTYPE(None, ctypes.c_char_p, c_void_p, c_int, c_int)
_ALLGATHER = CFUNCTYPE(None, c_void_p, c_int, _INTS, _INTS, c_int, c_void_p, c_int)
_REDUCE_SCATTER = CFUNCTYPE(
    None, c_void_p, c_int, c_int, _INTS, _INTS, c_int, c_void_p, c_int, POINTER(_REDUCER)
)


class Team:
    def __init__(self, size, fail_at=None):
        """From exchange number `fail_at` on, every collective fails."""
        self.size = size
        self.fail_at = fail_at
        self.exchanges = [0] * size
        self._offers = [b""] * size
        self._barrier = threading.Barrier(size, timeout=120)

    def run(self, work, columns=None):
        """The results of `work(rank)`. With `columns`, worker r holds every size-th from r on."""
        with ThreadPoolExecutor(self.size) as threads:
            runs = [threads.submit(self._run, work, r, columns) for r in range(self.size)]
            return [run.result() for run in runs]

    def _run(self, work, rank, columns):
        failed = c_int(0)

        def offers(address, size):
            self.exchanges[rank] += 1
            try:
                if self.fail_at is not None and self.exchanges[rank] >= self.fail_at:
                    raise threading.BrokenBarrierError
                self._offers[rank] = ctypes.string_at(address, size) if size else b""
                self._barrier.wait()
                seen = list(self._offers)
                self._barrier.wait()
                return seen
            except threading.BrokenBarrierError:
                failed.value = 1
                return []

        @_ALLGATHER
        def allgather(source, size, starts, _sizes, _blocks, out, _out_size):
            for other, offer in enumerate(offers(source, size)):
                ctypes.memmove(out + starts[other], offer, len(offer))

        @_REDUCE_SCATTER
        def reduce_scatter(source, size, unit, starts, sizes, _blocks, out, _out_size, reducer):
            for other, offer in enumerate(offers(source, size)):
                block = offer[starts[rank] : starts[rank] + sizes[rank]]
                if other == 0:
                    ctypes.memmove(out, block, len(block))
                else:
                    reducer[0](block, out, unit, len(block))

        held = bytes(column % self.size == rank for column in range(columns or 0))
        library = lightgbm.basic._LIB
        library.LGBM_SparkSetTeam(
            self.size, rank, reduce_scatter, allgather, ctypes.byref(failed), held, len(held)
        )
        try:
            return work(rank)
        except BaseException:
            self._barrier.abort()
            raise


def boosters(team, data, rounds, split, weighted=True, validation=None, **params):
    """Each worker's booster. A row split is uneven, and cuts between queries."""
    params = {"device_type": "cuda", "enable_bundle": False, "verbosity": -1, **params}
    options = {"categorical_feature": CATEGORICAL, "params": params}
    bins = plain_dataset(data, **options).construct()
    cuts = (np.linspace(0, 1, team.size + 1) ** 2 * len(data.y)).astype(int)
    if "query" in data.columns:
        cuts[:-1] = np.searchsorted(data.columns["query"], data.columns["query"][cuts[:-1]])

    def share(rank):
        own = data.take(slice(*cuts[rank : rank + 2])) if split == "rows" else data
        return [
            plain_dataset(part, weighted, reference=bins, **options).construct()
            for part in (own, validation)
            if part is not None
        ]

    datasets = [share(rank) for rank in range(team.size)]

    def work(rank):
        booster = lightgbm.Booster(params, datasets[rank][0])
        for held_out in datasets[rank][1:]:
            booster.add_valid(held_out, "validation")
        for _ in range(rounds):
            booster.update()
        return booster

    return team.run(work, data.x.shape[1] if split == "columns" else None)
