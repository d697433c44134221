"""The operations on blocks of rows. The memory and disk backends share them, and so give the same bytes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nodefold.engines.linalg.backend import BlockFunction, Deferred, Destination, SavingBackend
from nodefold.engines.linalg.backends.dense_kernels import TILE_COLUMNS, project_rows, upper_gram
from nodefold.engines.linalg.backends.products import ascends
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.projection import Projection, projection
from nodefold.engines.linalg.rows import SHORTEST
from nodefold.engines.linalg.sparse import is_constant, row_runs
from nodefold.runtime import blocks, parallel_map
from nodefold.runtime.buffers import aligned_zeros, narrow, padded, widened
from nodefold.runtime.random import fill_random

BLOCK_ROWS = 1024  # A block and its temporaries stay in a core's own cache.
_NARROW = 256  # Our Gram kernel beats BLAS up to this many columns.
_WORTH_COMPILING = 4096  # On fewer rows, BLAS is within a millisecond of our triangular product.
_GRAM_TASKS = 64  # This bounds the partial sums, which are held at once and then added on one thread.


class HostTall(ABC):
    """A tall matrix that NumPy can read a block of rows at a time. Its padding columns may hold anything."""

    shape: tuple[int, int]
    itemsize: int

    @abstractmethod
    def stored(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return rows as they are stored, with their padding."""

    def read(self, rows: slice | np.ndarray) -> np.ndarray:
        """Return rows as float32."""
        return widened(self.stored(rows))[:, : self.shape[1]]


class WritableTall(HostTall):
    """A tall matrix that is being made."""

    @abstractmethod
    def store(self, rows: slice, write: Callable[[np.ndarray], object]) -> None:
        """Set rows to what `write` puts into the array that it is given, which is padded and in the stored type."""

    def fill(self, rows: slice, fill: Callable[[np.ndarray], object]) -> None:
        """Set rows to what `fill` writes into the float32 array that it is given."""

        def write(stored: np.ndarray) -> None:
            values = stored if self.itemsize == 4 else np.empty(stored.shape, np.float32)
            values[:, self.shape[1] :] = 0  # Leftovers could be subnormal numbers, which are slow.
            fill(values[:, : self.shape[1]])
            if values is not stored:
                narrow(values.view(np.uint32).ravel(), stored.ravel())

        self.store(rows, write)

    def put(self, rows: slice, values: np.ndarray) -> None:
        """Set rows to these values."""
        if self.itemsize == 2 and values.shape[1] == padded(self.shape[1]) and values.dtype == np.float32:
            self.store(rows, lambda stored: narrow(values.ravel().view(np.uint32), stored.ravel()))
        else:
            self.fill(rows, partial(np.copyto, src=values))


class HostOperator(NamedTuple):
    """A CSR matrix with a scale for each row, cut into runs of rows that take about equal work."""

    shape: tuple[int, int]
    arrays: tuple[np.ndarray, ...]  # As `multiply_rows` takes them.
    loops: bool
    runs: list[tuple[int, int]]


def host_operator(operator: Operator) -> HostOperator:
    """Give an operator the types that the kernels take, and values only if it needs them."""
    if operator.changes_entries:
        operator = Operator(operator.formed())
    matrix = operator.pattern
    indptr = matrix.indptr.astype(np.int64, copy=False)
    indices = np.require(matrix.indices, np.int32, ["C", "W"])
    values = np.require(matrix.data[: 1 if is_constant(matrix.data) else None], np.float32, ["C", "W"])
    scales = np.ones(1, np.float32) if operator.rows is None else operator.rows.astype(np.float32)
    return HostOperator(matrix.shape, (indptr, indices, values, scales), operator.loops, row_runs(indptr))


H = TypeVar("H", bound=WritableTall)


class HostBackend(SavingBackend[H, HostOperator]):
    """A backend that computes on this machine's cores."""

    def prepare(self, operator: Operator) -> HostOperator:
        return host_operator(operator)

    def tall(self, array: np.ndarray, *, itemsize: int = 4) -> H:
        return self._made(array.shape, itemsize, lambda out, rows: out.put(rows, array[rows]))

    def random(self, rows: int | np.ndarray, columns: int, seed: int, *, itemsize: int = 4) -> H:
        keys = rows.astype(np.int64) if isinstance(rows, np.ndarray) else np.arange(rows)

        def draw(out: H, block: slice) -> None:
            out.fill(block, lambda values: fill_random(values, keys[block], seed, 3**0.5))

        return self._made((len(keys), columns), itemsize, draw)

    def gram(self, x: H, y: H | None = None, *, precise: bool = False, symmetric: bool = False) -> np.ndarray:
        if (
            (y is None or symmetric)
            and not precise
            and 0 < x.shape[1] <= _NARROW
            and (y or x).itemsize == x.itemsize
        ):
            return _narrow_gram(x, y)
        kind: type[np.floating] = np.float64 if precise else np.float32

        def of_block(rows: slice) -> list[np.ndarray]:
            left = x.read(rows).astype(kind, copy=False)
            return [left.T @ (left if y is None else y.read(rows).astype(kind, copy=False))]

        return _sum_over_blocks(of_block, x.shape[0], max(BLOCK_ROWS, 4 * x.shape[1]))[0]

    def times(self, x: H, small: np.ndarray) -> H:
        function, _, columns = projection([x], small)
        is_triangular = 2 * TILE_COLUMNS < len(small) == columns <= _NARROW and not np.tril(small, -1).any()
        if small.size and (x.itemsize == 2 or (is_triangular and x.shape[0] > _WORTH_COMPILING)):
            return self._made((x.shape[0], columns), x.itemsize, _Projector(function, [x]).make)
        small = np.ascontiguousarray(small, np.float32)
        return self._made(
            (x.shape[0], columns),
            x.itemsize,
            lambda out, rows: out.fill(rows, partial(np.matmul, x.read(rows), small)),
        )

    def map_rows(self, function: BlockFunction, *inputs: H | np.ndarray, itemsize: int = 4) -> H:
        result = _on_rows(function, inputs)
        if isinstance(result, _Projector):
            return self._made((inputs[0].shape[0], result.columns), itemsize, result.make)
        shape = (inputs[0].shape[0], result(slice(0, 1)).shape[1])
        return self._made(shape, itemsize, lambda out, rows: out.put(rows, result(rows)))

    def update_rows(
        self, function: BlockFunction, x: H, *inputs: H | np.ndarray
    ) -> tuple[H, list[np.ndarray]]:
        out = self._allocate(*x.shape, x.itemsize)
        result = _on_rows(function, (x, *inputs))

        def of_block(rows: slice) -> list[np.ndarray]:
            new, *terms = result(rows)
            out.put(rows, new)
            return terms

        return out, _sum_over_blocks(of_block, x.shape[0], max(BLOCK_ROWS, 4 * x.shape[1]))

    def write(
        self, x: H | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        function, inputs, columns = Deferred.of(x)
        result = _on_rows(function, inputs)
        is_sorted = ascends(rows)

        def copy(block: slice) -> None:
            # A backend that sorts the rows by a product turns −0 into 0, and so does this addition.
            values = result(block) if is_sorted else result(block) + np.float32(0)
            destination[rows[block], first_column : first_column + columns] = values

        parallel_map(copy, blocks(len(rows), BLOCK_ROWS))

    def saving_cost(self, shape: tuple[int, ...], itemsize: int = 4) -> int:
        return itemsize * shape[0] * shape[1]

    def _made(self, shape: tuple[int, ...], itemsize: int, make: Callable[[H, slice], object]) -> H:
        out = self._allocate(shape[0], shape[1], itemsize)
        parallel_map(partial(make, out), blocks(shape[0], BLOCK_ROWS))
        return out

    @abstractmethod
    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> H:
        """Return a matrix that may hold anything."""


def summed(lists: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    """Add lists of arrays place by place, in order and in float64. The first list may be overwritten."""
    remaining = iter(lists)
    sums = [np.require(term, np.float64, "W") for term in next(remaining)]
    for terms in remaining:
        for total, term in zip(sums, terms, strict=True):
            total += term
    return sums


def _sum_over_blocks(of_block: Callable[[slice], list[np.ndarray]], rows: int, size: int) -> list[np.ndarray]:
    """Add up the terms of each block of `size` rows, in an order that does not depend on the workers."""
    return summed(parallel_map(lambda group: summed(map(of_block, group)), _groups(rows, size)))


def _groups(rows: int, size: int) -> list[list[slice]]:
    parts = blocks(rows, size)
    return [parts[group] for group in blocks(len(parts), -(-len(parts) // _GRAM_TASKS))]


def _flat(x: HostTall, rows: slice) -> np.ndarray:
    return np.require(x.stored(rows), requirements=["C", "W"]).ravel()


def _narrow_gram(x: HostTall, y: HostTall | None) -> np.ndarray:
    columns = x.shape[1]

    def of_group(group: list[slice]) -> list[np.ndarray]:
        out = np.zeros((padded(columns), padded(columns)))
        for rows in group:
            left = _flat(x, rows)
            upper_gram(left, left[:0] if y is None else _flat(y, rows), out)
        return [out[:columns, :columns]]

    (upper,) = summed(parallel_map(of_group, _groups(x.shape[0], BLOCK_ROWS)))
    return np.triu(upper) + np.triu(upper, 1).T


class _Projector:
    """A `Projection` of some parts, laid out for its kernel."""

    def __init__(self, function: Any, parts: Sequence[Any]) -> None:
        self.columns = len(function.shift)
        self._function: Projection = function
        pairs = zip(parts, function.pieces, strict=True)
        self._parts = [(part, _in_strips(piece)) for part, piece in pairs if len(piece)]
        self._start = np.zeros(padded(self.columns), np.float32)
        self._start[: self.columns] -= function.shift

    def __call__(self, rows: slice) -> np.ndarray:
        values = np.empty((rows.stop - rows.start, len(self._start)), np.float32)
        self._write(rows, values)
        return values[:, : self.columns]

    def make(self, out: WritableTall, rows: slice) -> None:
        out.store(rows, partial(self._write, rows))

    def _write(self, rows: slice, stored: np.ndarray) -> None:
        function, sums = self._function, self._start
        so_far = np.empty(stored.size * (len(self._parts) > 1), np.float32)  # The earlier parts' sums.
        for part, small in self._parts:
            is_last = small is self._parts[-1][1]
            out = stored.ravel() if is_last else so_far
            steps = (function.takes_logs, float(function.length * is_last), max(function.shortest, SHORTEST))
            project_rows(_flat(part, rows), small, sums, steps, out, len(stored))
            sums = out


def _in_strips(small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a small matrix as `project_rows` takes it."""
    count = -(-padded(small.shape[1]) // TILE_COLUMNS)
    whole = np.pad(small, [(0, 0), (0, count * TILE_COLUMNS - small.shape[1])])
    strips = aligned_zeros(count * len(small), TILE_COLUMNS).reshape(count, len(small), TILE_COLUMNS)
    strips[:] = whole.reshape(len(small), count, TILE_COLUMNS).swapaxes(0, 1)
    return strips, (strips.any(axis=2) * np.arange(1, len(small) + 1)).max(axis=1)


def _on_rows(function: BlockFunction, inputs: Sequence[HostTall | np.ndarray]) -> Callable[[slice], Any]:
    """Bind a block function to its inputs: tall matrices, numbers per row, and small matrices."""
    if isinstance(function, Projection) and function.pieces[0].size and inputs[0].itemsize == 2:
        return _Projector(function, inputs)
    arrays = [x.astype(np.float32) if isinstance(x, np.ndarray) else x for x in inputs]

    def block(array: HostTall | np.ndarray, rows: slice) -> np.ndarray:
        if not isinstance(array, np.ndarray):
            return array.read(rows)
        return array[rows, None] if array.ndim == 1 else array

    return lambda rows: function(np, *(block(array, rows) for array in arrays))
