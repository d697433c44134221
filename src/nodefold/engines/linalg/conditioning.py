"""Deciding when a 16-bit basis must be orthonormalised during a power iteration."""

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall
from nodefold.engines.linalg.bases import NEARLY_ORTHOGONAL, SAFE_SQUARES, invert_cholesky, orthonormalise
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.precision import MOST_MAGNIFICATION, magnification
from nodefold.engines.linalg.sparse import csr

_MAGNIFICATION_AIMED_AT = MOST_MAGNIFICATION / 2
_SKETCH_ROWS_PER_COLUMN = 32  # A sketch this tall keeps singular values to within a fifth.
_SQUARES_IN_RANGE = (1e-20, 1e40)  # Beyond these, two more products could leave float32's range.


class Conditioner:
    """Keeps a 16-bit basis fit for the next of so many products, in as few dense passes as it can.

    It watches a CountSketch of the basis, which adds the rows into a few thousand with random signs. That costs a
    fraction of a Gram matrix and, unlike a sample of rows, misses no hub.
    """

    def __init__(self, ops: Backend, shape: tuple[int, ...], products: int) -> None:
        self._ops = ops
        n, width = shape
        rows = min(_SKETCH_ROWS_PER_COLUMN * width, max(n // 8, 8 * width))
        drawn = np.random.default_rng(0).integers(2 * rows, size=n, dtype=np.int32)
        spread = csr((2 * (drawn & 1) - 1).astype(np.float32), drawn >> 1, np.arange(n + 1), rows)
        self._sketch = ops.prepare(Operator(spread.T.tocsr()))
        self._products, self._done, self._passes = products, 0, 0
        self._magnified = 1.0
        self._growth = 1.0  # The most that the magnification has risen in one product.
        self._has_looked = True  # After the latest product.

    def __call__(self, x: Tall) -> Tall:
        self._done += 1
        is_last = self._done == self._products
        # The growth is not known well until the basis has needed a pass.
        aim = _MAGNIFICATION_AIMED_AT if self._passes else _MAGNIFICATION_AIMED_AT / 2
        if self._has_looked and not is_last and self._magnified * self._growth**2 < aim:
            self._has_looked = False
            return x
        gram = self._ops.gram(self._ops.product(self._sketch, x), precise=True)
        inverse, pivots = invert_cholesky(gram)
        magnified = magnification(gram, inverse, pivots)
        # Growth speeds up, so the later of two products is given most of it.
        growth = (magnified / self._magnified) ** (1 if self._has_looked else 2 / 3)
        self._growth = max(growth, self._growth)
        # Once a few directions dominate, each product multiplies by nearly the same factor.
        is_steady = self._has_looked and self._magnified > 2
        expected = min(self._growth, 1.25 * growth) if is_steady else self._growth
        self._magnified, self._has_looked = magnified, True
        limit = min(_MAGNIFICATION_AIMED_AT / expected, NEARLY_ORTHOGONAL if is_last else np.inf)
        low, high = SAFE_SQUARES if is_last else _SQUARES_IN_RANGE
        if magnified <= limit and low < gram.max() < high:
            return x
        self._magnified, self._passes = 1.0, self._passes + 1
        # A huge hub shows suddenly, in the first products. Noise then replaces what was still much like a random start.
        is_harmless = self._done <= min(4, self._products - 5) and self._passes == 1 and magnified < np.inf
        if magnified <= MOST_MAGNIFICATION or is_harmless:
            return self._ops.times(x, inverse)
        return orthonormalise(self._ops, x)  # The sketch may only have added two hubs together.
