"""Leading eigenpairs of a symmetric operator, by subspace iteration with Chebyshev filters."""

import math

import numpy as np

from nodefold.engines.linalg.backend import Backend, Prepared, Tall
from nodefold.engines.linalg.decompose import orthonormalise, sketch_width, symmetric_eigen
from nodefold.engines.linalg.filters import chebyshev_series

_LARGEST_GAIN = 3000  # If one filter amplified by more than this, float32 would lose the weakest vectors.
_HIGHEST_DEGREE = 24
_PRODUCTS_PER_CHECK = 12


def eigenpairs(
    ops: Backend,
    operator: Prepared,
    rank: int,
    seed: int,
    products: int,
    *,
    by_size: bool = False,
    tolerance: float = 1e-4,
) -> tuple[np.ndarray, Tall]:
    """Return the `rank` largest eigenvalues, or those largest `by_size`, and their unit vectors.

    The eigenvalues must lie in [−1, 1]. It stops after about `products`, or when no value moves by more
    than `tolerance` of their range.
    """
    n = operator.shape[0]
    basis = ops.random(n, sketch_width(rank + rank // 24, n), seed)
    cut = 0.3 if by_size else 0.0
    earlier = np.full(1, np.inf)
    while True:
        if basis.shape[1] < n:
            series = _filter_series(-cut if by_size else -1, cut, products)
            # Hubs make the filter short, and a check costs more than several short filters.
            for _ in range(max(1, min(_PRODUCTS_PER_CHECK, products) // len(series))):
                basis = ops.filter(operator, series, basis)
                products = products - len(series)
                basis = orthonormalise(ops, basis)
        else:
            basis = orthonormalise(ops, orthonormalise(ops, basis))
        projected = ops.gram(basis, ops.product(operator, basis))
        values, rotation = symmetric_eigen(projected)
        sizes = np.abs(values) if by_size else values
        best = np.argsort(-sizes, kind="stable")[:rank]
        settled = np.abs(sizes[best] - earlier).max() <= tolerance * np.ptp(sizes)
        if settled or products < 2 or basis.shape[1] == n:
            return values[best], ops.times(basis, rotation[:, best])
        cut = float(np.clip(sizes.min(), 1e-4 if by_size else -0.9, 1 - 1e-6))
        earlier = sizes[best]


def _filter_series(low: float, high: float, most: int) -> list[float]:
    """Return the polynomial that stays smallest on [low, high] for its value at 1."""
    centre, radius = (high + low) / 2, (high - low) / 2
    degree = int(math.acosh(_LARGEST_GAIN) / math.acosh((1 - centre) / radius))
    term = np.polynomial.Chebyshev.basis(max(1, min(degree, most - 1, _HIGHEST_DEGREE)))
    series = chebyshev_series(lambda x: term((x - centre) / radius) / term((1 - centre) / radius))
    return series[: term.degree() + 1].tolist()
