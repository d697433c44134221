"""What runs on a worker. Each piece of a matrix is an array whose rows are padded, as in memory."""

import copy
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.engines.linalg.backends.memory import CpuBackend, CpuOperator, CpuTall
from nodefold.runtime import blocks
from nodefold.runtime.buffers import padded
from nodefold.runtime.cluster.shared import Shared, spares

_CACHED_ROWS = 2**11


class _Backend(CpuBackend):
    def _allocate(self, rows: int, columns: int) -> CpuTall:
        return CpuTall(spares.take(rows, padded(columns)), columns)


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
    """Multiply or filter. Each of the operator's arrays arrives as a `Shared`."""
    operator = copy.copy(operator)
    operator.arrays = tuple(np.require(array.value(), requirements="W") for array in operator.arrays)
    leading = (operator,) if series is None else (operator, series)
    return getattr(_Backend(), operation)(*leading, CpuTall(strip, strip.shape[1])).storage


def random_strip(shared: Shared, seed: int, columns: slice) -> np.ndarray:
    """Draw a strip where it will be multiplied, which saves an exchange."""
    keys = shared.value()
    strip, ops = spares.take(len(keys), columns.stop - columns.start), CpuBackend()
    for rows in blocks(len(keys), _CACHED_ROWS):
        strip[rows] = ops.random(keys[rows], columns.stop, seed).values[:, columns]
    return strip


def hand_over(tiles: list[np.ndarray], columns: int, rows: slice) -> np.ndarray:
    """Return rows of a job's result."""
    spares.free()  # The client, which may share this machine, is about to need the memory.
    return _Tiles(tiles, columns).read(rows)


def cut(piece: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    return piece[rows, columns]


def stack(*tiles: np.ndarray) -> np.ndarray:
    return np.concatenate(tiles, out=spares.take(sum(map(len, tiles)), tiles[0].shape[1]))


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
