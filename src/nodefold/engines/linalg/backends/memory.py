"""The backend that keeps tall matrices in this process's memory."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from nodefold.engines.linalg.backends.memory_kernels import multiply_rows, upper_gram
from nodefold.engines.linalg.backends.products import Multiplying
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.buffers import aligned_zeros, padded
from nodefold.runtime.progress import advancer
from nodefold.runtime.random import fill_random
from nodefold.runtime.scratch import read_into

_BLOCK_ROWS = 1024  # A block and its temporaries stay in a core's own cache.
_FEWEST_EDGES, _MOST_EDGES = 2**13, 2**17  # In one task.
_NARROW = 256  # Columns, up to which our Gram kernel beats BLAS.
_GRAM_TASKS = 256  # Bounds the partial sums held at once.


class CpuTall:
    """Row-major storage whose padding columns may hold anything: no result depends on them."""

    def __init__(self, storage: np.ndarray, columns: int) -> None:
        self.storage = storage
        self.values = storage[:, :columns]
        self.shape = (len(storage), columns)

    def read(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.values[rows]

    def fill(self, rows: slice, fill: Callable[[np.ndarray], Any]) -> None:
        fill(self.values[rows])


class CpuOperator:
    """CSR arrays, and runs of rows of about equal work."""

    def __init__(self, matrix: Any) -> None:
        self.shape = matrix.shape
        indptr = matrix.indptr.astype(np.int64, copy=False)
        self.arrays: tuple[Any, ...] = (
            indptr,
            np.require(matrix.indices, np.int32, ["C", "W"]),
            np.require(matrix.data, np.float32, ["C", "W"]),
        )
        work = indptr + np.arange(len(indptr))
        # Rows do not affect one another, so these cuts alone may follow the number of workers.
        workers = min(current_workers(), 1 + int(work[-1]) // _FEWEST_EDGES)
        tasks = workers * -(-int(work[-1]) // (workers * _MOST_EDGES))
        cuts = np.searchsorted(work, np.linspace(0, work[-1], tasks, endpoint=False))
        self.runs = list(pairwise([*np.unique(cuts).tolist(), matrix.shape[0]]))


class CpuBackend(Multiplying):
    """See `Backend`. A dropped matrix leaves its memory to the next, which saves faulting pages in."""

    def __init__(self) -> None:
        self._spare: list[np.ndarray] = []

    def prepare(self, operator: Any) -> Any:
        return self.operator(operator.formed())

    def operator(self, matrix: Any) -> CpuOperator:
        return CpuOperator(matrix)

    def tall(self, array: np.ndarray) -> CpuTall:
        return self._fill(len(array), array.shape[1], lambda rows, out: np.copyto(out, array[rows]))

    def random(self, rows: int | np.ndarray, columns: int, seed: int) -> CpuTall:
        keys = rows.astype(np.int64) if isinstance(rows, np.ndarray) else np.arange(rows)
        return self._fill(len(keys), columns, lambda block, out: fill_random(out, keys[block], seed, 3**0.5))

    def gram(self, x: Any, y: Any = None, *, precise: bool = False) -> np.ndarray:
        if y is None and not precise and x.shape[1] <= _NARROW:
            return _narrow_gram(x)
        kind = np.float64 if precise else np.float32

        def of_group(group: list[slice]) -> np.ndarray:
            total = np.zeros((x.shape[1], (y or x).shape[1]))
            for rows in group:
                left = x.read(rows).astype(kind, copy=False)
                total += left.T @ (left if y is None else y.read(rows).astype(kind, copy=False))
            return total

        groups = _grouped_blocks(x.shape[0], max(_BLOCK_ROWS, 4 * x.shape[1]))
        return reduce(np.add, parallel_map(of_group, groups))

    def times(self, x: Any, small: np.ndarray) -> CpuTall:
        small = np.ascontiguousarray(small, np.float32)
        return self._fill(x.shape[0], small.shape[1], lambda rows, out: np.matmul(x.read(rows), small, out))

    def map_rows(self, function: Callable[..., Any], *inputs: Any) -> CpuTall:
        result = _on_rows(function, inputs)
        columns = result(slice(0, 1)).shape[1]
        return self._fill(inputs[0].shape[0], columns, lambda rows, out: np.copyto(out, result(rows)))

    def update_rows(
        self, function: Callable[..., Any], x: Any, *inputs: Any
    ) -> tuple[CpuTall, list[np.ndarray]]:
        out, result = self._allocate(*x.shape), _on_rows(function, (x, *inputs))

        def terms(rows: slice) -> list[np.ndarray]:
            new, *of_block = result(rows)
            out.fill(rows, partial(np.copyto, src=new))
            return of_block

        groups = _grouped_blocks(x.shape[0], max(_BLOCK_ROWS, 4 * x.shape[1]))
        return out, _summed(parallel_map(lambda group: _summed(map(terms, group)), groups))

    def gather(self, x: Any, rows: np.ndarray | None = None) -> np.ndarray:
        return x.read(slice(None)).copy() if rows is None else x.read(rows)

    def write(self, x: Any, destination: np.ndarray, rows: np.ndarray, first_column: int = 0) -> None:
        self._spare.clear()  # The destination's pages are about to be faulted in.

        def copy(block: slice) -> None:
            destination[rows[block], first_column : first_column + x.shape[1]] = x.read(block)

        parallel_map(copy, blocks(len(rows), 4 * _BLOCK_ROWS))

    def saving_cost(self, x: Any) -> int:
        """Return the bytes that `save` would write."""
        return 4 * x.shape[0] * x.shape[1]

    def save(self, x: Any, path: Path) -> None:
        x.storage.tofile(path)

    def restore(self, path: Path, shape: tuple[int, int]) -> CpuTall:
        out = self._allocate(*shape)
        read_into(out.storage, path)
        return out

    def _multiply(self, operator: Any, x: Any, z: Any, out: Any, factors: tuple[float, ...]) -> None:
        advance, share = advancer(), 1 / max(1, len(operator.runs))

        def run(rows: tuple[int, int]) -> None:
            multiply_rows(operator.arrays, x.storage, z.storage, out.storage, factors, *rows)
            advance(share)

        parallel_map(run, operator.runs)

    def _fill(self, rows: int, columns: int, fill: Callable[[slice, np.ndarray], Any]) -> CpuTall:
        out = self._allocate(rows, columns)
        parallel_map(lambda block: out.fill(block, partial(fill, block)), blocks(rows, _BLOCK_ROWS))
        return out

    def _allocate(self, rows: int, columns: int) -> CpuTall:
        size = rows * padded(columns)
        fitting = [place for place, spare in enumerate(self._spare) if size <= len(spare) <= 4 * size]
        if fitting:
            buffer = self._spare.pop(fitting[-1])
        else:
            self._spare[:] = [spare for spare in self._spare if len(spare) > size]
            buffer = aligned_zeros(1, size)[0]
        tall = CpuTall(buffer[:size].reshape(rows, padded(columns)), columns)
        weakref.finalize(tall, self._spare.append, buffer)
        return tall


def _narrow_gram(x: Any) -> np.ndarray:
    columns = x.shape[1]

    def of_block(rows: slice) -> list[np.ndarray]:
        block, out = x.read(rows), aligned_zeros(padded(columns), padded(columns))
        upper_gram(block[0], len(block), block.strides[0] // block.itemsize, out)
        return [out[:columns, :columns]]

    groups = _grouped_blocks(x.shape[0], _BLOCK_ROWS)
    (upper,) = _summed(parallel_map(lambda group: _summed(map(of_block, group)), groups))
    return np.triu(upper) + np.triu(upper, 1).T


def _on_rows(function: Callable[..., Any], inputs: Sequence[Any]) -> Callable[[slice], Any]:
    """Bind a block function to its inputs: tall matrices, numbers per row, and small matrices."""
    arrays = [x.astype(np.float32) if isinstance(x, np.ndarray) else x for x in inputs]

    def block(array: Any, rows: slice) -> np.ndarray:
        if not isinstance(array, np.ndarray):
            return array.read(rows)
        return array[rows, None] if array.ndim == 1 else array

    return lambda rows: function(np, *(block(array, rows) for array in arrays))


def _grouped_blocks(rows: int, size: int) -> list[list[slice]]:
    parts = blocks(rows, size)
    return [parts[group] for group in blocks(len(parts), -(-len(parts) // _GRAM_TASKS))]


def _summed(lists: Iterable[list[np.ndarray]]) -> list[np.ndarray]:
    """Add lists of arrays place by place, in order and in float64."""
    remaining = iter(lists)
    sums = [np.asarray(term, np.float64) for term in next(remaining)]
    for terms in remaining:
        for total, term in zip(sums, terms, strict=True):
            total += term
    return sums
