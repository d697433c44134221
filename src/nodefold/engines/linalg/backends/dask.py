"""The backend that spreads tall matrices over a cluster's workers.

Products want whole columns and everything else wants whole rows, so a matrix is held as strips of columns
or as blocks of rows. It is exchanged between the two only when the next operation needs the other.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from nodefold.engines.linalg.backends import dask_tasks as worker
from nodefold.engines.linalg.backends.memory import CpuBackend, CpuOperator
from nodefold.runtime import blocks
from nodefold.runtime.buffers import LINE, padded
from nodefold.runtime.cluster.connection import Cluster
from nodefold.runtime.progress import advancer

# Low tiles arrive in memory that the allocator reuses, but a very tall matrix would have too many.
_LOW_BLOCK, _HIGH_BLOCK, _BLOCKS_PER_THREAD = 2**16, 2**18, 16
_STRIPS_IN_MEMORY = 8  # A filter holds three, beside the tiles being exchanged.
_MESSAGE_BYTES = 2**24  # Of a result, which the scheduler and the client each copy on its way.
_ALL = slice(None)


class ClusterTall:
    def __init__(self, shape: tuple[int, int], by_rows: Any = None, by_columns: Any = None) -> None:
        self.shape, self.by_rows, self.by_columns = shape, by_rows, by_columns


class ClusterBackend:
    """See `Backend`."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self._sent: dict[tuple[int, int], tuple[worker.Shared, np.ndarray]] = {}

    def row_blocks(self, rows: int) -> list[slice]:
        threads = self.cluster.threads
        most = min(
            max(_LOW_BLOCK, rows / threads / _BLOCKS_PER_THREAD), _HIGH_BLOCK, self.cluster.memory / 2**14
        )
        return blocks(rows, math.ceil(rows / (threads * math.ceil(rows / most / threads))))

    def prepare(self, operator: Any) -> Any:
        return self.operator(operator.formed())

    def operator(self, matrix: Any) -> CpuOperator:
        operator = CpuOperator(matrix)
        operator.arrays = tuple(map(self._shared, operator.arrays))
        return operator

    def tall(self, array: np.ndarray) -> ClusterTall:
        return self._on_blocks("tall", array.shape, lambda rows: [np.array(array[rows], np.float32)])

    def random(self, rows: int | np.ndarray, columns: int, seed: int) -> ClusterTall:
        keys = rows if isinstance(rows, np.ndarray) else np.arange(rows, dtype=np.int32)
        shape, shared = (len(keys), columns), self.cluster.share(keys)
        strips = [
            self.cluster.submit(worker.random_strip, shared, seed, strip, near=number)
            for number, strip in enumerate(self._column_strips(shape))
        ]
        return ClusterTall(shape, by_columns=strips)

    def product(self, operator: Any, x: Any) -> ClusterTall:
        return self._on_strips("product", operator, None, x)

    def filter(self, operator: Any, series: Sequence[float], x: Any) -> ClusterTall:
        return self._on_strips("filter", operator, list(series), x)

    def gram(self, x: Any, y: Any = None, *, precise: bool = False) -> np.ndarray:
        partial_sums = self._on_blocks("gram", x.shape, lambda rows: [x, y], precise=precise).by_rows
        return reduce(np.add, self.cluster.results(future for (future,) in partial_sums))

    def times(self, x: Any, small: np.ndarray) -> ClusterTall:
        return self._on_blocks("times", (x.shape[0], small.shape[1]), lambda rows: [x, small])

    def map_rows(self, function: Callable[..., Any], *inputs: Any) -> ClusterTall:
        local = CpuBackend()
        first_rows = [x[:1] if isinstance(x, np.ndarray) else local.random(1, x.shape[1], 0) for x in inputs]
        with np.errstate(all="ignore"):
            shape = (inputs[0].shape[0], local.map_rows(function, *first_rows).shape[1])

        def arguments(rows: slice) -> list[Any]:
            return [
                function,
                *(x[rows].astype(np.float32) if isinstance(x, np.ndarray) else x for x in inputs),
            ]

        return self._on_blocks("map_rows", shape, arguments)

    def gather(self, x: Any, rows: np.ndarray | None = None) -> np.ndarray:
        rows = np.arange(x.shape[0]) if rows is None else rows
        places = [
            np.flatnonzero((block.start <= rows) & (rows < block.stop))
            for block in self.row_blocks(x.shape[0])
        ]
        wanted = iter(places)
        picked = self._on_blocks(
            "gather", x.shape, lambda block: [x, rows[next(wanted)] - block.start]
        ).by_rows
        out = np.empty((len(rows), x.shape[1]), np.float32)
        for here, values in zip(places, self.cluster.results(future for (future,) in picked), strict=True):
            out[here] = values
        return out

    def write(self, x: Any, destination: Any, rows: np.ndarray, first_column: int = 0) -> None:
        columns = slice(first_column, first_column + x.shape[1])
        if not isinstance(destination, np.ndarray):
            destination.place(x, rows, columns)
            return
        parts = [
            (number, part, rows[block][part])
            for number, block in enumerate(self.row_blocks(x.shape[0]))
            for part in blocks(block.stop - block.start, max(1, _MESSAGE_BYTES // (4 * x.shape[1])))
        ]
        futures = (
            self.cluster.submit(worker.hand_over, self.blocks_of(x)[number], x.shape[1], part, near=number)
            for number, part, _ in parts
        )
        for (*_, places), values in zip(parts, self.cluster.results(futures), strict=True):
            destination[places, columns] = values

    def blocks_of(self, x: ClusterTall) -> list[list[Any]]:
        """Return each block of rows as its tiles, from left to right."""
        if x.by_rows is None:
            x.by_rows = [self._cut(x.by_columns, rows, _ALL) for rows in self.row_blocks(x.shape[0])]
        return x.by_rows

    def _column_strips(self, shape: tuple[int, int]) -> list[slice]:
        lines, threads = padded(shape[1]) // LINE, self.cluster.threads
        for_memory = 4 * shape[0] * shape[1] * _STRIPS_IN_MEMORY / self.cluster.memory
        count = min(lines, threads * max(1, math.ceil(for_memory / threads)))
        return [slice(LINE * part[0], LINE * (part[-1] + 1)) for part in np.array_split(range(lines), count)]

    def _strips_of(self, x: ClusterTall) -> list[Any]:
        if x.by_columns is None:
            whole_rows = [block for (block,) in x.by_rows]
            x.by_columns = [
                self.cluster.submit(worker.stack, *self._cut(whole_rows, _ALL, columns), near=number)
                for number, columns in enumerate(self._column_strips(x.shape))
            ]
        x.by_rows = None  # Seldom needed again, and as large as the strips.
        return x.by_columns

    def _cut(self, pieces: list[Any], rows: slice, columns: slice) -> list[Any]:
        """Cut each piece where it lies, so that only the tile travels."""
        return [
            self.cluster.submit(worker.cut, piece, rows, columns, near=home)
            for home, piece in enumerate(pieces)
        ]

    def _on_strips(
        self, operation: str, operator: Any, series: list[float] | None, x: ClusterTall
    ) -> ClusterTall:
        strips = [
            self.cluster.submit(worker.on_strip, operation, operator, series, strip, near=number)
            for number, strip in enumerate(self._strips_of(x))
        ]
        # One operation ahead keeps the workers busy. With more, those in the queue would hold their inputs.
        self.cluster.wait(x.by_columns)
        advancer()(len(series) - 1 if series else 1)
        return ClusterTall((operator.shape[0], x.shape[1]), by_columns=strips)

    def _on_blocks(
        self, operation: str, shape: tuple[int, ...], arguments: Callable[[slice], list[Any]], **options: Any
    ) -> ClusterTall:
        futures = []
        for number, rows in enumerate(self.row_blocks(shape[0])):
            given = arguments(rows)
            widths = [x.shape[1] if isinstance(x, ClusterTall) else None for x in given]
            given = [self.blocks_of(x)[number] if isinstance(x, ClusterTall) else x for x in given]
            with warnings.catch_warnings():
                # Data in a task, unlike scattered data, outlives the worker that holds it.
                warnings.filterwarnings("ignore", "Sending large graph")
                futures.append(
                    self.cluster.submit(worker.on_block, operation, options, widths, *given, near=number)
                )
        return ClusterTall((shape[0], shape[1]), by_rows=[[future] for future in futures])

    def _shared(self, array: np.ndarray) -> worker.Shared:
        """Share an array, unless it was shared before: operators often have the same indices."""
        key = (array.ctypes.data, array.nbytes)
        if key not in self._sent:
            self._sent[key] = (self.cluster.share(array), array)  # Held, so that its address is not reused.
        return self._sent[key][0]
