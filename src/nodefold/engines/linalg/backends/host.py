"""The operations on blocks of rows. The memory and disk backends share them, and so give the same bytes."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from nodefold.engines.linalg.backend import BlockFunction, Destination, SavingBackend, Tall
from nodefold.engines.linalg.backends.memory_kernels import upper_gram
from nodefold.engines.linalg.operator import Operator
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.buffers import aligned_zeros, padded
from nodefold.runtime.random import fill_random

_BLOCK_ROWS = 1024  # A block and its temporaries stay in a core's own cache.
_FEWEST_EDGES, _MOST_EDGES = 2**13, 2**17  # The limits on one task of a product.
_NARROW = 256  # Our Gram kernel beats BLAS up to this many columns.
_GRAM_TASKS = 256  # This bounds the partial sums that are held at once.


class HostTall(Tall, Protocol):
    """A tall matrix that NumPy can read and write a block of rows at a time."""

    def read(self, rows: slice) -> np.ndarray:
        """Return rows, whose memory is padded to whole cache lines."""

    def fill(self, rows: slice, fill: Callable[[np.ndarray], object]) -> None:
        """Set rows to what `fill` writes into the array that it is given."""


class HostOperator(NamedTuple):
    """A CSR matrix, cut into runs of rows that take about equal work."""

    shape: tuple[int, int]
    arrays: tuple[np.ndarray, ...]  # The row pointers, column indices and values.
    runs: list[tuple[int, int]]


def host_operator(operator: Operator) -> HostOperator:
    """Form an operator's values, with the types that the kernels take."""
    matrix = operator.formed()
    indptr = matrix.indptr.astype(np.int64, copy=False)
    indices = np.require(matrix.indices, np.int32, ["C", "W"])
    values = np.require(matrix.data, np.float32, ["C", "W"])
    work = indptr + np.arange(len(indptr))
    # Rows do not affect one another, so these cuts can follow the number of workers and change no result.
    workers = min(current_workers(), 1 + int(work[-1]) // _FEWEST_EDGES)
    tasks = workers * -(-int(work[-1]) // (workers * _MOST_EDGES))
    cuts = np.searchsorted(work, np.linspace(0, work[-1], tasks, endpoint=False))
    runs = list(pairwise([*np.unique(cuts).tolist(), matrix.shape[0]]))
    return HostOperator(matrix.shape, (indptr, indices, values), runs)


H = TypeVar("H", bound=HostTall)


class HostBackend(SavingBackend[H, HostOperator]):
    """A backend that computes on this machine's cores."""

    def prepare(self, operator: Operator) -> HostOperator:
        return host_operator(operator)

    def tall(self, array: np.ndarray) -> H:
        return self._fill(len(array), array.shape[1], lambda rows, out: np.copyto(out, array[rows]))

    def random(self, rows: int | np.ndarray, columns: int, seed: int) -> H:
        keys = rows.astype(np.int64) if isinstance(rows, np.ndarray) else np.arange(rows)
        return self._fill(len(keys), columns, lambda block, out: fill_random(out, keys[block], seed, 3**0.5))

    def gram(self, x: H, y: H | None = None, *, precise: bool = False) -> np.ndarray:
        if y is None and not precise and x.shape[1] <= _NARROW:
            return _narrow_gram(x)
        kind: type[np.floating] = np.float64 if precise else np.float32

        def of_block(rows: slice) -> list[np.ndarray]:
            left = x.read(rows).astype(kind, copy=False)
            return [left.T @ (left if y is None else y.read(rows).astype(kind, copy=False))]

        return _sum_over_blocks(of_block, x.shape[0], max(_BLOCK_ROWS, 4 * x.shape[1]))[0]

    def times(self, x: H, small: np.ndarray) -> H:
        small = np.ascontiguousarray(small, np.float32)
        return self._fill(x.shape[0], small.shape[1], lambda rows, out: np.matmul(x.read(rows), small, out))

    def map_rows(self, function: BlockFunction, *inputs: H | np.ndarray) -> H:
        result = _on_rows(function, inputs)
        columns = result(slice(0, 1)).shape[1]
        return self._fill(inputs[0].shape[0], columns, lambda rows, out: np.copyto(out, result(rows)))

    def update_rows(
        self, function: BlockFunction, x: H, *inputs: H | np.ndarray
    ) -> tuple[H, list[np.ndarray]]:
        out = self._allocate(*x.shape)
        result = _on_rows(function, (x, *inputs))

        def of_block(rows: slice) -> list[np.ndarray]:
            new, *terms = result(rows)
            out.fill(rows, partial(np.copyto, src=new))
            return terms

        return out, _sum_over_blocks(of_block, x.shape[0], max(_BLOCK_ROWS, 4 * x.shape[1]))

    def write(self, x: H, destination: Destination, rows: np.ndarray, first_column: int = 0) -> None:
        def copy(block: slice) -> None:
            destination[rows[block], first_column : first_column + x.shape[1]] = x.read(block)

        parallel_map(copy, blocks(len(rows), 4 * _BLOCK_ROWS))

    def saving_cost(self, shape: tuple[int, ...]) -> int:
        return 4 * shape[0] * shape[1]

    def _fill(self, rows: int, columns: int, fill: Callable[[slice, np.ndarray], object]) -> H:
        out = self._allocate(rows, columns)
        parallel_map(lambda block: out.fill(block, partial(fill, block)), blocks(rows, _BLOCK_ROWS))
        return out

    @abstractmethod
    def _allocate(self, rows: int, columns: int) -> H:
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
    parts = blocks(rows, size)
    groups = [parts[group] for group in blocks(len(parts), -(-len(parts) // _GRAM_TASKS))]
    return summed(parallel_map(lambda group: summed(map(of_block, group)), groups))


def _narrow_gram(x: HostTall) -> np.ndarray:
    columns = x.shape[1]

    def of_block(rows: slice) -> list[np.ndarray]:
        block = x.read(rows)
        out = aligned_zeros(padded(columns), padded(columns))
        upper_gram(block[0], len(block), block.strides[0] // block.itemsize, out)
        return [out[:columns, :columns]]

    (upper,) = _sum_over_blocks(of_block, x.shape[0], _BLOCK_ROWS)
    return np.triu(upper) + np.triu(upper, 1).T


def _on_rows(function: BlockFunction, inputs: Sequence[HostTall | np.ndarray]) -> Callable[[slice], Any]:
    """Bind a block function to its inputs: tall matrices, numbers per row, and small matrices."""
    arrays = [x.astype(np.float32) if isinstance(x, np.ndarray) else x for x in inputs]

    def block(array: HostTall | np.ndarray, rows: slice) -> np.ndarray:
        if not isinstance(array, np.ndarray):
            return array.read(rows)
        return array[rows, None] if array.ndim == 1 else array

    return lambda rows: function(np, *(block(array, rows) for array in arrays))
