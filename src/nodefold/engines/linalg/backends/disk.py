"""The backend that keeps tall matrices in files. It gives the same bytes as the in-memory one.

A matrix is stored as strips of columns, one after another. A product loads whole strips in turn; any other
operation runs down all the strips together. Both read and write each strip from start to end.

Each transfer opens the file for itself. Windows has no read or write at an offset, so threads cannot share one
open file, and it cannot delete a file that is open.
"""

import os
import secrets
import shutil
import weakref
from collections.abc import Callable, Sequence
from io import FileIO
from pathlib import Path

import numpy as np

from nodefold.engines.linalg.backend import WHOLE, Deferred, Destination, Interval
from nodefold.engines.linalg.backends.host import HostBackend, HostOperator, WritableTall
from nodefold.engines.linalg.backends.memory import MemoryBackend, MemoryTall
from nodefold.engines.linalg.backends.products import ascends, in_ascending_order
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.buffers import aligned_zeros, padded
from nodefold.runtime.mapped import reserve
from nodefold.runtime.progress import weighted

_CHUNK_BYTES = 2**24
_AHEAD_ROWS = 2**16

_Transfer = Callable[[FileIO, memoryview], int | None]


class DiskTall(WritableTall):
    def __init__(self, path: Path, rows: int, columns: int, strip: int, itemsize: int) -> None:
        self.itemsize = itemsize
        self.path = path.absolute()
        self.shape = (rows, columns)
        self.strips = blocks(padded(columns), strip)
        path.touch(0o600)
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        with self.open() as file:
            reserve(file.fileno(), itemsize * rows * padded(columns), path.parent)

    def open(self) -> FileIO:
        return FileIO(self.path, "r+")

    def stored(self, rows: slice | np.ndarray) -> np.ndarray:
        assert isinstance(rows, slice)
        block = aligned_zeros(rows.stop - rows.start, padded(self.shape[1]), self.itemsize)
        with self.open() as file:
            for strip in self.strips:
                piece = np.empty((len(block), strip.stop - strip.start), block.dtype)
                if rows.start % _AHEAD_ROWS < len(block) and hasattr(os, "posix_fadvise"):
                    # The system's own read-ahead does not follow many streams in one file.
                    start = self._offset(strip, rows.start)
                    ahead = 2 * _AHEAD_ROWS * piece.strides[0]
                    os.posix_fadvise(file.fileno(), start, ahead, os.POSIX_FADV_WILLNEED)
                self.transfer(file, FileIO.readinto, strip, rows.start, piece)
                block[:, strip] = piece
        return block

    def store(self, rows: slice, write: Callable[[np.ndarray], object]) -> None:
        block = aligned_zeros(rows.stop - rows.start, padded(self.shape[1]), self.itemsize)
        write(block)
        with self.open() as file:
            for strip in self.strips:
                self.transfer(file, FileIO.write, strip, rows.start, np.ascontiguousarray(block[:, strip]))

    def transfer(
        self, file: FileIO, call: _Transfer, strip: slice, first_row: int, piece: np.ndarray
    ) -> None:
        """Read or write rows of one strip. A call may move fewer bytes than asked."""
        view = piece.data.cast("B")
        file.seek(self._offset(strip, first_row))
        while len(view):
            if not (moved := call(file, view)):
                raise OSError(f"{self.path} was cut short")
            view = view[moved:]

    def _offset(self, strip: slice, row: int) -> int:
        return self.itemsize * (strip.start * self.shape[0] + row * (strip.stop - strip.start))


class DiskBackend(HostBackend[DiskTall]):
    """Holds at most three strips of `strip` columns in memory."""

    def __init__(self, folder: Path, strip: int) -> None:
        self._folder = folder
        self._strip = strip
        self._has_links = True

    def product(self, operator: HostOperator, x: DiskTall) -> DiskTall:
        return self._by_strips(operator, x, lambda memory, strip: memory.product(operator, strip))

    def filter(
        self, operator: HostOperator, series: Sequence[float], x: DiskTall, interval: Interval = WHOLE
    ) -> DiskTall:
        return self._by_strips(
            operator, x, lambda memory, strip: memory.filter(operator, series, strip, interval)
        )

    def gather(self, x: DiskTall, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(x.shape[0]) if rows is None else rows
        out = np.empty((len(rows), x.shape[1]), np.float32)
        order = np.argsort(rows)
        ascending = rows[order]

        def pick(block: slice) -> None:
            wanted = slice(*np.searchsorted(ascending, [block.start, block.stop]))
            if len(here := ascending[wanted]):
                out[order[wanted]] = x.read(slice(int(here[0]), int(here[-1]) + 1))[here - here[0]]

        parallel_map(pick, blocks(x.shape[0], 2**12))
        return out

    def write(
        self, x: DiskTall | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        if not ascends(rows):  # The destination is a file too.
            x, rows = in_ascending_order(self, x, rows)
        super().write(x, destination, rows, first_column)

    def saving_cost(self, shape: tuple[int, ...], itemsize: int = 4) -> int:
        return 0 if self._has_links else super().saving_cost(shape, itemsize)

    def save(self, x: DiskTall, path: Path) -> None:
        self._duplicate(x.path, path)

    def restore(self, path: Path, shape: tuple[int, ...], itemsize: int = 4) -> DiskTall:
        self._duplicate(path, copy := self._new_path())
        return DiskTall(copy, shape[0], shape[1], self._strip, itemsize)

    def _duplicate(self, source: Path, target: Path) -> None:
        """A matrix never changes, so a hard link is as good as a copy. FAT and many network drives have no links."""
        try:
            os.link(source, target)
        except (AttributeError, OSError):
            self._has_links = False
            target.unlink(missing_ok=True)
            shutil.copy(source, target)

    def _by_strips(
        self, operator: HostOperator, x: DiskTall, compute: Callable[[MemoryBackend, MemoryTall], MemoryTall]
    ) -> DiskTall:
        out = self._allocate(operator.shape[0], x.shape[1], x.itemsize)
        memory = MemoryBackend()
        for strip in x.strips:
            with weighted(1 / len(x.strips)):
                loaded = memory._allocate(x.shape[0], strip.stop - strip.start, x.itemsize)
                _move(x, FileIO.readinto, strip, loaded.storage)
                _move(out, FileIO.write, strip, compute(memory, loaded).storage)
                del loaded
        return out

    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> DiskTall:
        return DiskTall(self._new_path(), rows, columns, self._strip, itemsize)

    def _new_path(self) -> Path:
        """Names are random, since a failed run's traceback may hold matrices that delete their files later."""
        return self._folder / f"{secrets.token_hex(8)}.matrix"


def _move(tall: DiskTall, call: _Transfer, strip: slice, values: np.ndarray) -> None:
    def move(rows: slice) -> None:
        with tall.open() as file:
            tall.transfer(file, call, strip, rows.start, values[rows])

    parallel_map(move, blocks(len(values), max(1, _CHUNK_BYTES // values.strides[0])))
