"""What runs on a worker. Each strip, block or piece of a matrix is an array with padded rows, as in memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nodefold.engines.linalg.backend import Interval
from nodefold.engines.linalg.backends.host import HostOperator, HostTall
from nodefold.engines.linalg.backends.memory import MemoryBackend, MemoryTall
from nodefold.runtime import blocks
from nodefold.runtime.buffers import STORED, padded
from nodefold.runtime.cluster.shared import Shared, spares

_CACHED_ROWS = 2**11


class SharedOperator(NamedTuple):
    """A `HostOperator` whose arrays each worker fetches once."""

    shape: tuple[int, int]
    arrays: tuple[Shared, ...]
    loops: bool
    runs: list[tuple[int, int]]


def _spare(rows: int, columns: int, itemsize: int) -> np.ndarray:
    """Return an array that may hold anything, for a padded number of columns."""
    return spares.take(rows, columns * itemsize // 4).view(STORED[itemsize])


class _WorkerBackend(MemoryBackend):
    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> MemoryTall:
        return MemoryTall(_spare(rows, padded(columns), itemsize), columns)


class _Block(HostTall):
    """A block of rows that lies in several pieces, which are joined a few rows at a time, in cache."""

    def __init__(self, pieces: list[np.ndarray], columns: int) -> None:
        self._pieces = pieces
        self.shape = (len(pieces[0]), columns)
        self.itemsize = pieces[0].itemsize

    def stored(self, rows: slice | np.ndarray) -> np.ndarray:
        parts = [piece[rows] for piece in self._pieces]
        return np.hstack(parts) if len(parts) > 1 else parts[0]


def on_block(operation: Callable[..., Any], widths: list[int | None], *arguments: Any) -> Any:
    """Run a method of the in-memory backend. An argument that has a width is the pieces of a tall matrix."""
    given = [x if width is None else _Block(x, width) for x, width in zip(arguments, widths, strict=True)]
    result = operation(_WorkerBackend(), *given)
    return result.storage if isinstance(result, MemoryTall) else result


def update_block(ops: MemoryBackend, *arguments: Any) -> tuple[np.ndarray, list[np.ndarray]]:
    new, sums = ops.update_rows(*arguments)
    return new.storage, sums


def on_strip(
    shared: SharedOperator, series: list[float] | None, interval: Interval, strip: np.ndarray
) -> np.ndarray:
    """Filter a strip by the series, or multiply it if there is none."""
    arrays = tuple(np.require(array.value(), requirements="W") for array in shared.arrays)
    operator = HostOperator(shared.shape, arrays, shared.loops, shared.runs)
    ops = _WorkerBackend()
    x = MemoryTall(strip, strip.shape[1])
    return (ops.product(operator, x) if series is None else ops.filter(operator, series, x, interval)).storage


def random_strip(shared: Shared, seed: int, columns: slice, itemsize: int) -> np.ndarray:
    """Draw a strip where it will be multiplied, which saves an exchange."""
    keys = shared.value()
    ops = MemoryBackend()
    strip = _spare(len(keys), columns.stop - columns.start, itemsize)
    for rows in blocks(len(keys), _CACHED_ROWS):
        strip[rows] = ops.random(keys[rows], columns.stop, seed, itemsize=itemsize).storage[:, columns]
    return strip


def output_rows(pieces: list[np.ndarray], columns: int, rows: slice) -> np.ndarray:
    """Return rows of a job's result."""
    spares.free()  # The client, which may share this machine, is about to need the memory.
    return _Block(pieces, columns).read(rows)


def stack(*pieces: np.ndarray) -> np.ndarray:
    return np.concatenate(pieces, out=_spare(sum(map(len, pieces)), pieces[0].shape[1], pieces[0].itemsize))


def assemble(
    shape: tuple[int, int], placements: list[tuple[np.ndarray, np.ndarray, slice]], *sources: list[np.ndarray]
) -> np.ndarray:
    """Return zeros with some rows of each source block copied in.

    A placement has the rows to take from its source, and the rows and columns that they go to.
    """
    out = np.zeros(shape, np.float32)
    for pieces, (taken, places, columns) in zip(sources, placements, strict=True):
        out[places, columns] = _Block(pieces, columns.stop - columns.start).read(taken)
    return out
