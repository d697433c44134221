"""What runs on a worker. Each piece of a matrix is an array whose rows are padded, as in memory."""

import copy
import ctypes
import os
import platform
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from distributed import WorkerPlugin, get_worker

from nodefold.embedding import Embedding
from nodefold.linalg.cpu import CpuBackend, CpuOperator, CpuTall
from nodefold.runtime import threads
from nodefold.runtime.buffers import aligned_zeros, padded

_MOST_SPARE_BYTES, _HEAP_BYTES = 2**30, 2**25
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3

_lock = threading.RLock()
_spares: list[np.ndarray] = []
_holders: set[int] = set()  # Spare memory is kept only while some job is running.


class Held(WorkerPlugin):
    """A plugin, unlike scattered data, also reaches workers that join later and is never dropped."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def setup(self, worker: Any) -> None:
        _holders.add(id(self))
        _keep_temporaries_on_heap(_HEAP_BYTES)

    def teardown(self, worker: Any) -> None:
        _holders.discard(id(self))
        if not _holders:
            _spares.clear()
            _keep_temporaries_on_heap(int(os.environ.get("MALLOC_TRIM_THRESHOLD_", _HEAP_BYTES)))


def _keep_temporaries_on_heap(size: int) -> None:
    """Dask has glibc hand back all but tiny allocations, so that each block's temporaries would be faulted in anew."""
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2 * size)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, size)


def shared(name: str) -> Any:
    held: Any = get_worker().plugins[name]
    return held.value


def run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    with threads(1):  # Dask decides how many tasks run at once.
        return function(*arguments)


def call_shared(name: str, task: Any) -> Any:
    return shared(name)(task)


def _recycled(rows: int, columns: int) -> np.ndarray:
    """Return memory that an earlier piece has left, if any fits: faulting in new pages takes as long as the work."""
    size = rows * columns
    with _lock:
        place = next((at for at, spare in enumerate(_spares) if size <= len(spare) <= 1.5 * size), None)
        raw = aligned_zeros(1, size)[0] if place is None else _spares.pop(place)
    owner = np.frombuffer(raw.data, np.float32)  # Unlike a view, this is the base of all views made from it.
    limit = get_worker().memory_manager.memory_limit
    weakref.finalize(
        owner, _give_back, raw, min(_MOST_SPARE_BYTES, limit / 8) if limit else _MOST_SPARE_BYTES
    )
    return owner[:size].reshape(rows, columns)


def _give_back(raw: np.ndarray, most_bytes: float) -> None:
    with _lock:
        _spares.append(raw)
        while sum(spare.nbytes for spare in _spares) > most_bytes * bool(_holders):
            _spares.pop(0)


class _Backend(CpuBackend):
    def _allocate(self, rows: int, columns: int) -> CpuTall:
        return CpuTall(_recycled(rows, padded(columns)), columns)


class _Tiles:
    """A block of rows that lies in several tiles, which are joined a few rows at a time, in cache."""

    def __init__(self, tiles: list[np.ndarray], columns: int) -> None:
        self._tiles, self.shape = tiles, (len(tiles[0]), columns)

    def read(self, rows: slice | np.ndarray) -> np.ndarray:
        parts = [tile[rows] for tile in self._tiles]
        return (np.hstack(parts) if len(parts) > 1 else parts[0])[:, : self.shape[1]]


def on_block(operation: str, options: dict[str, Any], widths: list[int | None], *arguments: Any) -> Any:
    """Run an operation of the in-memory backend. An argument with a width is the tiles of a tall matrix."""
    given = [x if width is None else _Tiles(x, width) for x, width in zip(arguments, widths, strict=True)]
    result = getattr(_Backend(), operation)(*given, **options)
    return result.storage if isinstance(result, CpuTall) else result


def on_strip(
    operation: str, operator: CpuOperator, series: list[float] | None, strip: np.ndarray
) -> np.ndarray:
    """Multiply or filter. The operator arrives with the names of its shared arrays in their place."""
    operator = copy.copy(operator)
    operator.arrays = tuple(np.require(shared(name), requirements="W") for name in operator.arrays)
    leading = (operator,) if series is None else (operator, series)
    return getattr(_Backend(), operation)(*leading, CpuTall(strip, strip.shape[1])).storage


def cut(piece: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    return piece[rows, columns]


def stack(*tiles: np.ndarray) -> np.ndarray:
    return np.concatenate(tiles, out=_recycled(sum(map(len, tiles)), tiles[0].shape[1]))


def assemble(
    shape: tuple[int, int], placements: list[tuple[Any, ...]], *pieces: list[np.ndarray]
) -> np.ndarray:
    """Return zeros with some rows of each piece put in: its rows, theirs here, and its columns here."""
    block = np.zeros(shape, np.float32)
    for piece, (taken, places, columns) in zip(pieces, placements, strict=True):
        block[places, columns] = _Tiles(piece, columns.stop - columns.start).read(taken)
    return block


def save_part(vectors: np.ndarray, ids: np.ndarray, described: dict[str, Any], path: str) -> None:
    Embedding(ids, vectors, **described).save(path)
