"""The backend that keeps tall matrices in this process's memory."""

import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nodefold.engines.linalg.backend import Deferred, Destination
from nodefold.engines.linalg.backends.host import BLOCK_ROWS, HostBackend, HostOperator, WritableTall
from nodefold.engines.linalg.backends.products import Factors, Multiplying
from nodefold.engines.linalg.backends.sparse_kernels import multiply_rows, panels_of
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.buffers import STORED, aligned_zeros, padded
from nodefold.runtime.progress import advancer
from nodefold.runtime.scratch import read_into


class MemoryTall(WritableTall):
    """Row-major storage."""

    def __init__(self, storage: np.ndarray, columns: int) -> None:
        self.storage = storage
        self.shape = (len(storage), columns)
        self.itemsize = storage.itemsize

    def stored(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.storage[rows]

    def store(self, rows: slice, write: Callable[[np.ndarray], object]) -> None:
        write(self.storage[rows])


class MemoryBackend(HostBackend[MemoryTall], Multiplying[MemoryTall, HostOperator]):
    """A matrix that is dropped leaves its memory to the next one, which saves page faults."""

    def __init__(self) -> None:
        self._spare: list[np.ndarray] = []

    def gather(self, x: MemoryTall, rows: np.ndarray | None = None) -> np.ndarray:
        out = np.empty((x.shape[0] if rows is None else len(rows), x.shape[1]), np.float32)
        parts = blocks(len(out), 2 * BLOCK_ROWS)
        parallel_map(lambda part: np.copyto(out[part], x.read(part if rows is None else rows[part])), parts)
        return out

    def write(
        self, x: MemoryTall | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        self._spare.clear()  # The destination is about to need the memory.
        super().write(x, destination, rows, first_column)

    def save(self, x: MemoryTall, path: Path) -> None:
        x.storage.tofile(path)

    def restore(self, path: Path, shape: tuple[int, ...], itemsize: int = 4) -> MemoryTall:
        out = self._allocate(shape[0], shape[1], itemsize)
        read_into(out.storage, path)
        return out

    def _multiply(
        self, operator: HostOperator, x: MemoryTall, z: MemoryTall, out: MemoryTall, factors: Factors
    ) -> None:
        advance = advancer()
        all_factors = tuple(map(np.float32, (operator.loops, *factors)))
        panels = panels_of(x.storage, len(operator.arrays[1]))

        def run(rows: tuple[int, int]) -> None:
            for panel in panels:
                multiply_rows(operator.arrays, x.storage, z.storage, out.storage, all_factors, panel, *rows)
            advance(1 / len(operator.runs))

        parallel_map(run, operator.runs)

    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> MemoryTall:
        size = rows * padded(columns) * itemsize // 4
        fitting = [place for place, spare in enumerate(self._spare) if size <= len(spare) <= 4 * size]
        if fitting:
            buffer = self._spare.pop(fitting[-1])
        else:
            self._spare[:] = [spare for spare in self._spare if len(spare) > size]
            buffer = aligned_zeros(1, size)[0]
        tall = MemoryTall(buffer[:size].view(STORED[itemsize]).reshape(rows, padded(columns)), columns)
        weakref.finalize(tall, self._spare.append, buffer)
        return tall
