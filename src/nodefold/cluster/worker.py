"""What runs on a worker. Each piece of a matrix is an array whose rows are padded, as in memory."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from distributed import WorkerPlugin, get_worker

from nodefold.embedding import Embedding
from nodefold.linalg.cpu import CpuBackend, CpuOperator, CpuTall
from nodefold.runtime import threads
from nodefold.runtime.buffers import aligned_zeros


class Held(WorkerPlugin):
    """A plugin, unlike scattered data, also reaches workers that join later and is never dropped."""

    def __init__(self, value: Any) -> None:
        self.value = value


def shared(name: str) -> Any:
    held: Any = get_worker().plugins[name]
    return held.value


def run_task(function: Callable[..., Any], *arguments: Any) -> Any:
    with threads(1):  # Dask decides how many tasks run at once.
        return function(*arguments)


def call_shared(name: str, task: Any) -> Any:
    return shared(name)(task)


def on_block(operation: str, options: dict[str, Any], widths: list[int | None], *arguments: Any) -> Any:
    """Run an operation of the in-memory backend. An argument with a width is a piece of a tall matrix."""
    given = [x if width is None else CpuTall(x, width) for x, width in zip(arguments, widths, strict=True)]
    result = getattr(CpuBackend(), operation)(*given, **options)
    return result.storage if isinstance(result, CpuTall) else result


def on_strip(
    operation: str, operator: CpuOperator, series: list[float] | None, strip: np.ndarray
) -> np.ndarray:
    """Multiply or filter. The operator arrives with the names of its shared arrays in their place."""
    operator = copy.copy(operator)
    operator.arrays = tuple(np.require(shared(name), requirements="W") for name in operator.arrays)
    leading = (operator,) if series is None else (operator, series)
    return getattr(CpuBackend(), operation)(*leading, CpuTall(strip, strip.shape[1])).storage


def cut(piece: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    return np.ascontiguousarray(piece[rows, columns])


def join(axis: int, *tiles: np.ndarray) -> np.ndarray:
    shape = list(tiles[0].shape)
    shape[axis] = sum(tile.shape[axis] for tile in tiles)
    return np.concatenate(tiles, axis, out=aligned_zeros(*shape))


def assemble(shape: tuple[int, int], placements: list[tuple[Any, ...]], *pieces: np.ndarray) -> np.ndarray:
    """Return zeros with some rows of each piece put in: its rows, theirs here, and its columns here."""
    block = np.zeros(shape, np.float32)
    for piece, (taken, places, columns) in zip(pieces, placements, strict=True):
        block[places, columns] = piece[taken, : columns.stop - columns.start]
    return block


def save_part(vectors: np.ndarray, ids: np.ndarray, described: dict[str, Any], path: str) -> None:
    Embedding(ids, vectors, **described).save(path)
