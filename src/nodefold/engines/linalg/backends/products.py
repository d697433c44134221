"""Products and filters, for a backend that has one fused sparse step."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.backend import WHOLE, Backend, Deferred, Interval, P, Prepared, T, Tall
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.sparse import csr


class Factors(NamedTuple):
    """The factors of the terms of one sparse step. A term whose factor is 0 is not read."""

    of_product: float
    of_x: float = 0.0
    of_z: float = 0.0
    of_out: float = 0.0


class Multiplying(Backend[T, P]):
    """Implements `product` and `filter` by `_multiply`."""

    def product(self, operator: P, x: T) -> T:
        check_shapes(operator, x)
        out = self._allocate(operator.shape[0], x.shape[1], x.itemsize)
        self._multiply(operator, x, x, out, Factors(1.0))
        return out

    def filter(self, operator: P, series: Sequence[float], x: T, interval: Interval = WHOLE) -> T:
        """Run Clenshaw's recurrence b_j = series[j] x + 2 M b_(j+1) − b_(j+2), in two buffers.

        M is the operator, moved and scaled so that `interval` becomes [−1, 1].
        """
        check_shapes(operator, x)
        if len(series) == 1:
            return self.map_rows(lambda xp, block: float(series[0]) * block, x, itemsize=x.itemsize)
        centre, radius = (interval[1] + interval[0]) / 2, (interval[1] - interval[0]) / 2
        # The first b is a multiple of x, so it is folded into the two steps that use it.
        newer, older = x, None
        scale = series[-1]
        for j in reversed(range(len(series) - 1)):
            out = self._allocate(x.shape[0], x.shape[1], x.itemsize) if older is None or older is x else older
            of_product = (2 if j else 1) * scale / radius
            of_z = series[j] - (series[-1] if older is x else 0)
            factors = (of_product, -centre * of_product, of_z, -1 if out is older else 0)
            self._multiply(operator, newer, x, out, Factors(*map(float, factors)))
            newer, older = out, newer
            scale = 1
        return newer

    @abstractmethod
    def _multiply(self, operator: P, x: T, z: T, out: T, factors: Factors) -> None:
        """Set `out` to the `factors` times operator · x, x, z and `out`."""

    @abstractmethod
    def _allocate(self, rows: int, columns: int, itemsize: int = 4) -> T:
        """Return a matrix that may hold anything."""


def ascends(rows: np.ndarray) -> bool:
    """Tell whether distinct rows are in order."""
    return bool((rows[1:] > rows[:-1]).all())


def in_ascending_order(ops: Backend[T, P], x: T | Deferred, rows: np.ndarray) -> tuple[T, np.ndarray]:
    """Sort the rows of x by where they are to be written, for a destination that is slow to write out of order.

    A product with a permutation does this a strip of columns at a time.
    """
    made: T = x.made(ops) if isinstance(x, Deferred) else x  # type: ignore[assignment]
    if ascends(rows):
        return made, rows
    order = np.argsort(rows).astype(np.int32)
    permutation = csr(np.ones(len(rows), np.float32), order, np.arange(len(rows) + 1))
    return ops.product(ops.prepare(Operator(permutation)), made), rows[order]


def check_shapes(operator: Prepared, x: Tall) -> None:
    """Refuse a product that would read outside x, which the compiled loops do not check."""
    if operator.shape[1] != x.shape[0]:
        raise ValueError(f"Cannot multiply a matrix of shape {operator.shape} by one of shape {x.shape}.")
