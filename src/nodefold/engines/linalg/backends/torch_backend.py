"""The backend that keeps tall matrices on a device. They are plain tensors, whose memory PyTorch reuses.

It declines 16-bit storage, since `embedding_bag` would round the operator's values to 16 bits too.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nodefold.engines.linalg.backend import BlockFunction, Deferred, Destination
from nodefold.engines.linalg.backends.memory import MemoryBackend, MemoryTall
from nodefold.engines.linalg.backends.products import Factors, Multiplying
from nodefold.engines.linalg.operator import Operator, Portable
from nodefold.engines.linalg.sparse import Csr, is_constant
from nodefold.engines.linalg.torch_sums import RowSums
from nodefold.runtime import blocks
from nodefold.runtime.progress import advancer
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import uniform_rows

_BLOCK_VALUES = 2**23  # Enough to fill a GPU, and few enough that a block's temporaries hardly count.
_RUN_ROWS, _RUN_ENTRIES = 2**18, 2**23  # The limits on one call of the sparse product.
_GRAM_ROWS = 2048  # This many rows are added in float32. Their sums are added in float64.
_OPERATORS = 4
_PER_ENTRY = 8
_PER_NODE = 32


def backend_bytes(nodes: int, entries: int, width: int) -> float:
    """Estimate what a job holds on the device apart from its tall matrices, which are about `width` wide."""
    product = 2 * 4 * width * min(nodes, _RUN_ROWS)
    return _OPERATORS * (_PER_ENTRY * entries + _PER_NODE * nodes) + product


class _Run(NamedTuple):
    rows: slice
    entries: slice
    lengths: Tensor
    columns: Tensor
    sums: RowSums


class _Pattern:
    """A sparse matrix's indices in runs of rows, so that a product's temporaries are small and indices have 32 bits."""

    def __init__(self, device: Device, matrix: Csr) -> None:
        self._indptr, self._indices = indptr, indices = matrix.indptr, matrix.indices
        by_entries = np.searchsorted(indptr, np.arange(0, matrix.nnz, _RUN_ENTRIES))
        cuts = np.union1d(by_entries, [*range(0, matrix.shape[0], _RUN_ROWS), matrix.shape[0]]).tolist()
        self.runs = []
        for first, end in pairwise(cuts):
            entries = slice(indptr[first], indptr[end])
            starts = device.put(indptr[first : end + 1] - entries.start, torch.int32)
            columns = device.put(indices[entries], torch.int32)
            self.runs.append(
                _Run(slice(first, end), entries, starts.diff(), columns, RowSums(starts, columns))
            )

    def is_that_of(self, matrix: Csr) -> bool:
        """Tell whether a matrix has the same rows, with its indices in the very same memory."""
        same_memory = matrix.indices.__array_interface__ == self._indices.__array_interface__
        return same_memory and np.array_equal(matrix.indptr, self._indptr)


class TorchOperator:
    """An operator's values for each run of its pattern. They are made on the device, as `scaled` makes them."""

    def __init__(self, device: Device, pattern: _Pattern, operator: Operator) -> None:
        self.shape: tuple[int, int] = operator.pattern.shape
        self.runs = pattern.runs
        rows = None if operator.rows is None else device.put(operator.rows, torch.float64)
        columns = None if operator.columns is None else device.put(operator.columns, torch.float32)
        data = operator.pattern.data
        is_unweighted = is_constant(data) and data[0] == 1
        self.loops = operator.loops
        # Where only rows are scaled, the product's rows are, and an unweighted graph needs no values at all.
        self.scales = None if rows is None or operator.changes_entries else rows.float()[:, None]

        def of_run(run: _Run) -> Tensor | None:
            weights = None if is_unweighted else device.put(data[run.entries], torch.float32)
            if not operator.changes_entries:
                return weights
            values = device.zeros(len(run.columns), dtype=torch.float64).add_(
                1 if weights is None else weights
            )
            if rows is not None:
                values *= rows[run.rows].repeat_interleave(run.lengths, output_size=len(values))
            if columns is not None:
                values *= columns[run.columns]
            values = values.float()
            if isinstance(function := operator.function, Portable):
                return function.on_any(_Namespace(device), values)
            return device.put(function(device.get(values)), torch.float32) if function else values

        self.values = [*map(of_run, self.runs)]


class _Namespace:
    """PyTorch as the `xp` of a block function. It takes NumPy's names and `axis` as they are."""

    def __init__(self, device: Device) -> None:
        self._device = device

    def asarray(self, array: np.ndarray) -> Tensor:
        return self._device.put(array, torch.float32)

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)


class TorchBackend(Multiplying[Tensor, TorchOperator]):
    """Dense operations take large blocks of rows in turn, which bounds their temporaries."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._xp = _Namespace(device)
        self._patterns: list[_Pattern] = []  # The latest two, which the next operator is likely to share.

    def prepare(self, operator: Operator) -> TorchOperator:
        if operator.loops and operator.changes_entries:
            operator = Operator(operator.formed())
        known = (each for each in self._patterns if each.is_that_of(operator.pattern))
        pattern = next(known, None) or _Pattern(self._device, operator.pattern)
        self._patterns = [pattern, *(each for each in self._patterns if each is not pattern)][:2]
        return TorchOperator(self._device, pattern, operator)

    def tall(self, array: np.ndarray, *, itemsize: int = 4) -> Tensor:
        return self._device.put(array, torch.float32)

    def random(self, rows: int | np.ndarray, columns: int, seed: int, *, itemsize: int = 4) -> Tensor:
        device = self._device
        keys = device.put(rows, torch.int64) if isinstance(rows, np.ndarray) else device.arange(rows)
        out = self._allocate(len(keys), columns)
        for block in _row_blocks(len(keys), columns):
            out[block] = uniform_rows(keys[block], device.arange(columns), seed, 3**0.5)
        return out

    def gram(
        self, x: Tensor, y: Tensor | None = None, *, precise: bool = False, symmetric: bool = False
    ) -> np.ndarray:
        y = x if y is None else y
        kind = torch.float64 if precise else torch.float32
        widest = max(x.shape[1], y.shape[1])
        size = max(_GRAM_ROWS, widest)
        total = self._device.zeros(x.shape[1], y.shape[1], dtype=torch.float64)
        for block in _row_blocks(len(x), widest, size):
            left, right = x[block].to(kind), y[block].to(kind)
            whole = len(left) // size * size
            stacks = [part[:whole].unflatten(0, (whole // size, size)) for part in (left, right)]
            total += (stacks[0].mT @ stacks[1]).sum(0, dtype=torch.float64) + left[whole:].T @ right[whole:]
        return self._device.get(total)

    def times(self, x: Tensor, small: np.ndarray) -> Tensor:
        factor = self.tall(small)
        out = self._allocate(len(x), small.shape[1])
        for block in _row_blocks(len(x), max(small.shape)):  # cuBLAS counts in 32 bits.
            torch.mm(x[block], factor, out=out[block])
        return out

    def map_rows(self, function: BlockFunction, *inputs: Tensor | np.ndarray, itemsize: int = 4) -> Tensor:
        result = self._on_rows(function, inputs)
        out = self._allocate(len(inputs[0]), result(slice(0, 1)).shape[1])
        for block in _row_blocks(len(out), out.shape[1] + _columns(inputs)):
            out[block] = result(block)
        return out

    def update_rows(
        self, function: BlockFunction, x: Tensor, *inputs: Tensor | np.ndarray
    ) -> tuple[Tensor, list[np.ndarray]]:
        out = self._allocate(*x.shape)
        result = self._on_rows(function, (x, *inputs))
        sums: list[Any] = []
        for block in _row_blocks(len(x), _columns((x, *inputs))):
            out[block], *terms = result(block)
            sums = [term + total for term, total in zip_longest(map(Tensor.double, terms), sums, fillvalue=0)]
        return out, [self._device.get(total) for total in sums]

    def gather(self, x: Tensor, rows: np.ndarray | None = None) -> np.ndarray:
        return self._device.get(x if rows is None else x[self._device.put(rows, torch.int64)])

    def write(
        self, x: Tensor | Deferred, destination: Destination, rows: np.ndarray, first_column: int = 0
    ) -> None:
        function, inputs, columns = Deferred.of(x)
        result = self._on_rows(function, inputs)
        parts = _row_blocks(len(rows), max(columns, _columns(inputs)))
        staging = self._device.staging(parts[0].stop, columns)
        host = MemoryBackend()
        for block in parts:
            # Page faults in the destination take longer than the transfer, so the host's threads share them.
            values = self._device.get(result(block), staging[: block.stop - block.start])
            host.write(MemoryTall(values, columns), destination, rows[block], first_column)

    def _multiply(self, operator: TorchOperator, x: Tensor, z: Tensor, out: Tensor, factors: Factors) -> None:
        of_product, of_x, of_z, of_out = factors
        advance = advancer()
        for (rows, *_, sums), values in (
            zip(operator.runs, operator.values, strict=True) if x.shape[1] else []
        ):
            product = sums(x, values)
            if operator.loops:
                product += x[rows]
            if operator.scales is not None:
                product *= operator.scales[rows]
            if of_out:
                out[rows].mul_(of_out).add_(product, alpha=of_product)
            else:
                torch.mul(product, of_product, out=out[rows])
            if of_x:
                out[rows].add_(x[rows], alpha=of_x)
            if of_z:
                out[rows].add_(z[rows], alpha=of_z)
            advance(1 / len(operator.runs))

    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> Tensor:
        return torch.empty((rows, columns), dtype=torch.float32, device=self._device.place)

    def _on_rows(
        self, function: BlockFunction, inputs: Sequence[Tensor | np.ndarray]
    ) -> Callable[[slice], Any]:
        """Bind a block function to its inputs: tall matrices, numbers per row, and small matrices."""
        tensors = [self.tall(x) if isinstance(x, np.ndarray) else x for x in inputs]

        def block(given: Tensor | np.ndarray, tensor: Tensor, rows: slice) -> Tensor:
            if given is tensor:
                return tensor[rows]
            return tensor[rows, None] if tensor.ndim == 1 else tensor

        return lambda rows: function(
            self._xp, *(block(*pair, rows) for pair in zip(inputs, tensors, strict=True))
        )


def _columns(inputs: Sequence[Tensor | np.ndarray]) -> int:
    return sum(x.shape[1] for x in inputs if isinstance(x, Tensor))


def _row_blocks(rows: int, columns: int, multiple: int = 1) -> list[slice]:
    return blocks(rows, multiple * max(1, _BLOCK_VALUES // max(1, columns) // multiple))
