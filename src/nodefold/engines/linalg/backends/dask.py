"""The backend that spreads tall matrices over a cluster's workers.

Products need whole columns and everything else needs whole rows, so a matrix is held as strips of columns
or as blocks of rows. It is exchanged between the two only when the next operation needs the other.
A piece is the part of one strip that lies in one block.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
from distributed import Future

from nodefold.engines.linalg.backend import WHOLE, Backend, BlockFunction, Deferred, Destination, Interval
from nodefold.engines.linalg.backends import dask_tasks as worker
from nodefold.engines.linalg.backends.dask_tasks import SharedOperator
from nodefold.engines.linalg.backends.host import BLOCK_ROWS, host_operator, summed
from nodefold.engines.linalg.backends.memory import MemoryBackend
from nodefold.engines.linalg.backends.products import check_shapes, in_ascending_order
from nodefold.engines.linalg.operator import Operator
from nodefold.runtime import blocks
from nodefold.runtime.buffers import LINE, padded
from nodefold.runtime.cluster.connection import Cluster
from nodefold.runtime.cluster.shared import Shared
from nodefold.runtime.mapped import is_mapped
from nodefold.runtime.progress import advancer

# Small pieces arrive in memory that the allocator reuses, but a very tall matrix would have too many of them.
_SMALL_BLOCK, _LARGE_BLOCK = 2**16, 2**18
_BLOCKS_PER_THREAD = 16
_STRIPS_IN_MEMORY = 8  # A filter holds three, beside the pieces being exchanged.
_MESSAGE_BYTES = 2**24  # The limit on one result, which the scheduler and the client each copy on its way.
_ALL = slice(None)


@dataclass(eq=False)
class DaskTall:
    """The futures of a matrix's blocks, or of its strips, or of both. A block lists its pieces from the left."""

    shape: tuple[int, int]
    itemsize: int
    by_rows: list[list[Future]] = field(default_factory=list)
    by_columns: list[Future] = field(default_factory=list)


class DaskBackend(Backend[DaskTall, SharedOperator]):
    """Each task runs an operation of `MemoryBackend` on one strip or one block."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._sent: dict[tuple[int, int], tuple[Shared, np.ndarray]] = {}

    def prepare(self, operator: Operator) -> SharedOperator:
        shape, arrays, loops, runs = host_operator(operator)
        return SharedOperator(shape, tuple(map(self._shared, arrays)), loops, runs)

    def tall(self, array: np.ndarray, *, itemsize: int = 4) -> DaskTall:
        futures = [
            self._on_block(
                number, partial(MemoryBackend.tall, itemsize=itemsize), np.array(array[rows], np.float32)
            )
            for number, rows in enumerate(self.row_blocks(len(array)))
        ]
        return _of_blocks(len(array), array.shape[1], itemsize, futures)

    def random(self, rows: int | np.ndarray, columns: int, seed: int, *, itemsize: int = 4) -> DaskTall:
        keys = rows if isinstance(rows, np.ndarray) else np.arange(rows, dtype=np.int32)
        shape = (len(keys), columns)
        shared = self.cluster.share(keys)
        strips = [
            self.cluster.submit(worker.random_strip, shared, seed, strip, itemsize, near=number)
            for number, strip in enumerate(self._column_strips(shape))
        ]
        return DaskTall(shape, itemsize, by_columns=strips)

    def product(self, operator: SharedOperator, x: DaskTall) -> DaskTall:
        return self._on_strips(operator, None, WHOLE, x)

    def filter(
        self, operator: SharedOperator, series: Sequence[float], x: DaskTall, interval: Interval = WHOLE
    ) -> DaskTall:
        return self._on_strips(operator, list(series), interval, x)

    def gram(
        self, x: DaskTall, y: DaskTall | None = None, *, precise: bool = False, symmetric: bool = False
    ) -> np.ndarray:
        terms = self._on_blocks(
            partial(MemoryBackend.gram, precise=precise, symmetric=symmetric), x.shape[0], x, y
        )
        return summed([term] for term in self.cluster.results(terms))[0]

    def times(self, x: DaskTall, small: np.ndarray) -> DaskTall:
        futures = self._on_blocks(MemoryBackend.times, x.shape[0], x, small)
        return _of_blocks(x.shape[0], small.shape[1], x.itemsize, futures)

    def map_rows(
        self, function: BlockFunction, *inputs: DaskTall | np.ndarray, itemsize: int = 4
    ) -> DaskTall:
        rows = inputs[0].shape[0]
        futures = self._on_blocks(partial(MemoryBackend.map_rows, itemsize=itemsize), rows, function, *inputs)
        return _of_blocks(rows, _result_columns(function, inputs), itemsize, futures)

    def update_rows(
        self, function: BlockFunction, x: DaskTall, *inputs: DaskTall | np.ndarray
    ) -> tuple[DaskTall, list[np.ndarray]]:
        pairs = self._on_blocks(worker.update_block, x.shape[0], function, x, *inputs)
        new, terms = (
            [self.cluster.submit(getitem, pair, half, near=number) for number, pair in enumerate(pairs)]
            for half in (0, 1)
        )
        return _of_blocks(*x.shape, x.itemsize, new), summed(self.cluster.results(terms))

    def gather(self, x: DaskTall, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(x.shape[0]) if rows is None else rows
        out = np.empty((len(rows), x.shape[1]), np.float32)
        places, futures = [], []
        for number, block in enumerate(self.row_blocks(x.shape[0])):
            if len(here := np.flatnonzero((block.start <= rows) & (rows < block.stop))):
                places.append(here)
                futures.append(self._on_block(number, MemoryBackend.gather, x, rows[here] - block.start))
        for here, values in zip(places, self.cluster.results(futures), strict=True):
            out[here] = values
        return out

    def write(
        self, x: DaskTall | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        if not isinstance(destination, np.ndarray) or is_mapped(destination):
            x, rows = in_ascending_order(self, x, rows)
        elif isinstance(x, Deferred):
            x = self.map_rows(x.function, *x.inputs)
        columns = slice(first_column, first_column + x.shape[1])
        if not isinstance(destination, np.ndarray):
            destination.place(x, rows, columns)
            return
        message_rows = max(1, _MESSAGE_BYTES // (4 * max(1, x.shape[1])))
        parts = [
            (number, part, rows[block][part])
            for number, block in enumerate(self.row_blocks(x.shape[0]))
            for part in blocks(block.stop - block.start, message_rows)
        ]
        futures = (
            self.cluster.submit(worker.output_rows, self.blocks_of(x)[number], x.shape[1], part, near=number)
            for number, part, _ in parts
        )
        for (*_, places), values in zip(parts, self.cluster.results(futures), strict=True):
            destination[places, columns] = values

    def row_blocks(self, rows: int) -> list[slice]:
        """Return the blocks into which any matrix with this many rows is cut."""
        threads = self.cluster.threads
        wanted = max(_SMALL_BLOCK, rows / threads / _BLOCKS_PER_THREAD)
        most = min(wanted, _LARGE_BLOCK, self.cluster.memory / 2**14)
        size = math.ceil(rows / (threads * math.ceil(rows / most / threads)))
        # Where the cuts are also one machine's, the sums round alike. 16-bit storage would magnify any difference.
        return blocks(rows, size if rows <= BLOCK_ROWS or most < BLOCK_ROWS else size + -size % BLOCK_ROWS)

    def blocks_of(self, x: DaskTall) -> list[list[Future]]:
        """Return each block of rows as its pieces, from left to right."""
        if not x.by_rows:
            x.by_rows = [self._cut(x.by_columns, rows, _ALL) for rows in self.row_blocks(x.shape[0])]
        return x.by_rows

    def _column_strips(self, shape: tuple[int, int]) -> list[slice]:
        threads = self.cluster.threads
        lines = padded(shape[1]) // LINE
        if not lines:
            return [slice(0, 0)]
        for_memory = 4 * shape[0] * shape[1] * _STRIPS_IN_MEMORY / self.cluster.memory
        count = min(lines, threads * max(1, math.ceil(for_memory / threads)))
        return [slice(LINE * part[0], LINE * (part[-1] + 1)) for part in np.array_split(range(lines), count)]

    def _strips_of(self, x: DaskTall) -> list[Future]:
        if not x.by_columns:
            whole_rows = [block for (block,) in x.by_rows]
            x.by_columns = [
                self.cluster.submit(worker.stack, *self._cut(whole_rows, _ALL, columns), near=number)
                for number, columns in enumerate(self._column_strips(x.shape))
            ]
        x.by_rows = []  # They are seldom needed again, and as large as the strips.
        return x.by_columns

    def _cut(self, arrays: list[Future], rows: slice, columns: slice) -> list[Future]:
        """Cut each array on the worker that holds it, so that only the piece is sent."""
        return [
            self.cluster.submit(getitem, array, (rows, columns), near=at) for at, array in enumerate(arrays)
        ]

    def _on_strips(
        self, operator: SharedOperator, series: list[float] | None, interval: Interval, x: DaskTall
    ) -> DaskTall:
        check_shapes(operator, x)
        strips = [
            self.cluster.submit(worker.on_strip, operator, series, interval, strip, near=number)
            for number, strip in enumerate(self._strips_of(x))
        ]
        # One operation ahead keeps the workers busy. With more, those in the queue would hold their inputs.
        self.cluster.wait(x.by_columns)
        advancer()(len(series) - 1 if series else 1)
        return DaskTall((operator.shape[0], x.shape[1]), x.itemsize, by_columns=strips)

    def _on_blocks(self, operation: Callable[..., object], rows: int, *arguments: object) -> list[Future]:
        return [
            self._on_block(number, operation, *(_rows_of(x, block) for x in arguments))
            for number, block in enumerate(self.row_blocks(rows))
        ]

    def _on_block(self, number: int, operation: Callable[..., object], *arguments: object) -> Future:
        widths = [x.shape[1] if isinstance(x, DaskTall) else None for x in arguments]
        given = [self.blocks_of(x)[number] if isinstance(x, DaskTall) else x for x in arguments]
        with warnings.catch_warnings():
            # Data in a task, unlike scattered data, outlives the worker that holds it.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.cluster.submit(worker.on_block, operation, widths, *given, near=number)

    def _shared(self, array: np.ndarray) -> Shared:
        """Share an array, unless it was shared before: operators often have the same indices."""
        key = (array.ctypes.data, array.nbytes)
        if key not in self._sent:
            self._sent[key] = (self.cluster.share(array), array)  # Held, so that its address is not reused.
        return self._sent[key][0]


def _of_blocks(rows: int, columns: int, itemsize: int, futures: list[Future]) -> DaskTall:
    return DaskTall((rows, columns), itemsize, by_rows=[[future] for future in futures])


def _rows_of(argument: Any, rows: slice) -> Any:
    """Return a block of an array that has one number per row. Any other argument is the same for every block."""
    is_per_row = isinstance(argument, np.ndarray) and argument.ndim == 1
    return argument[rows].astype(np.float32) if is_per_row else argument


def _result_columns(function: BlockFunction, inputs: Sequence[DaskTall | np.ndarray]) -> int:
    """Find the width of a block function's result here, from one row, so as not to wait for the workers."""
    local = MemoryBackend()
    first_rows = [
        local.random(1, x.shape[1], 0) if isinstance(x, DaskTall) else _rows_of(x, slice(1)) for x in inputs
    ]
    with np.errstate(all="ignore"):
        return local.map_rows(function, *first_rows).shape[1]
