"""The backend that keeps tall matrices in this process's memory."""

import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np

from nodefold.engines.linalg.backend import Destination
from nodefold.engines.linalg.backends.host import HostBackend, HostOperator
from nodefold.engines.linalg.backends.memory_kernels import multiply_rows
from nodefold.engines.linalg.backends.products import Multiplying
from nodefold.runtime import parallel_map
from nodefold.runtime.buffers import aligned_zeros, padded
from nodefold.runtime.progress import advancer
from nodefold.runtime.scratch import read_into


class MemoryTall:
    """Row-major storage whose padding columns may hold anything: no result depends on them."""

    def __init__(self, storage: np.ndarray, columns: int) -> None:
        self.storage = storage
        self.values = storage[:, :columns]
        self.shape = (len(storage), columns)

    def read(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.values[rows]

    def fill(self, rows: slice, fill: Callable[[np.ndarray], object]) -> None:
        fill(self.values[rows])


class MemoryBackend(HostBackend[MemoryTall], Multiplying[MemoryTall, HostOperator]):
    """A matrix that is dropped leaves its memory to the next one, which saves page faults."""

    def __init__(self) -> None:
        self._spare: list[np.ndarray] = []

    def gather(self, x: MemoryTall, rows: np.ndarray | None = None) -> np.ndarray:
        return x.read(slice(None)).copy() if rows is None else x.read(rows)

    def write(self, x: MemoryTall, destination: Destination, rows: np.ndarray, first_column: int = 0) -> None:
        self._spare.clear()  # The destination is about to need the memory.
        super().write(x, destination, rows, first_column)

    def save(self, x: MemoryTall, path: Path) -> None:
        x.storage.tofile(path)

    def restore(self, path: Path, shape: tuple[int, ...]) -> MemoryTall:
        out = self._allocate(*shape)
        read_into(out.storage, path)
        return out

    def _multiply(
        self,
        operator: HostOperator,
        x: MemoryTall,
        z: MemoryTall,
        out: MemoryTall,
        factors: tuple[float, ...],
    ) -> None:
        advance = advancer()

        def run(rows: tuple[int, int]) -> None:
            multiply_rows(operator.arrays, x.storage, z.storage, out.storage, factors, *rows)
            advance(1 / len(operator.runs))

        parallel_map(run, operator.runs)

    def _allocate(self, rows: int, columns: int) -> MemoryTall:
        size = rows * padded(columns)
        fitting = [place for place, spare in enumerate(self._spare) if size <= len(spare) <= 4 * size]
        if fitting:
            buffer = self._spare.pop(fitting[-1])
        else:
            self._spare[:] = [spare for spare in self._spare if len(spare) > size]
            buffer = aligned_zeros(1, size)[0]
        tall = MemoryTall(buffer[:size].reshape(rows, padded(columns)), columns)
        weakref.finalize(tall, self._spare.append, buffer)
        return tall
