"""Leading eigenpairs of a symmetric operator, by subspace iteration with Chebyshev filters."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from nodefold.engines.linalg.backend import Backend, Interval, Prepared, Tall
from nodefold.engines.linalg.bases import orthonormal_factors, orthonormalise
from nodefold.engines.linalg.decompose import Factored, sketch_width, symmetric_eigen

_LARGEST_GAIN = 3000  # If one filter amplified by more than this, float32 would lose the weakest vectors.
_ROUGH_GAIN, _SHORTEST_ROUGH_ROUND = 1000, 7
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
    start = partial(ops.random, operator.shape[0], seed=seed)
    basis, rotation, values = factored_eigenpairs(
        ops, operator, start, rank, products, by_size=by_size, tolerance=tolerance
    )
    return values, ops.times(basis, rotation)


def factored_eigenpairs(
    ops: Backend,
    operator: Prepared,
    start: Callable[[int], Tall],
    rank: int,
    products: int,
    *,
    by_size: bool = False,
    tolerance: float = 1e-4,
    roughly: bool = False,
) -> Factored:
    """Return what `eigenpairs` does, with the last product left undone.

    `start` draws a random matrix of a given width. Done `roughly`, the filters are gentle enough for 16-bit
    storage, and a last few products are not worth a round.
    """
    n = operator.shape[0]
    basis = start(sketch_width(rank + rank // 24, n))
    cut = 0.3 if by_size else 0.0
    gain, shortest = (_ROUGH_GAIN, _SHORTEST_ROUGH_ROUND) if roughly else (_LARGEST_GAIN, 2)
    earlier = np.full(1, np.inf)
    while True:
        if basis.shape[1] < n:
            damped = (-cut if by_size else -1.0, cut)
            series = _filter_series(damped, gain, products)
            # Hubs make the filter short, and a check costs more than several short filters.
            for turn in range(max(1, min(_PRODUCTS_PER_CHECK, products) // len(series))):
                basis = orthonormalise(ops, basis) if turn else basis
                basis = ops.filter(operator, series, basis, damped)
                products = products - len(series)
        else:
            basis = orthonormalise(ops, basis)
        basis, inverse = orthonormal_factors(ops, basis)
        image = ops.product(operator, basis)
        projected = ops.gram(basis, image, symmetric=True)
        values, rotation = symmetric_eigen(inverse.T @ projected @ inverse)
        sizes = np.abs(values) if by_size else values
        best = np.argsort(-sizes, kind="stable")[:rank]
        settled = np.abs(sizes[best] - earlier).max() <= tolerance * np.ptp(sizes)
        if settled or products < shortest or basis.shape[1] == n:
            return Factored(basis, inverse @ rotation[:, best], values[best])
        # A mix of two vectors whose eigenvalues are opposite has a Ritz value near 0, but its image is not short.
        least = _least_singular_value(inverse.T @ ops.gram(image) @ inverse) if by_size else sizes.min()
        del image
        if not np.array_equal(inverse, np.eye(len(inverse))):
            basis = ops.times(basis, inverse)
        cut = float(np.clip(least, 1e-4 if by_size else -0.9, 1 - 1e-6))
        earlier = sizes[best]


def _least_singular_value(gram: np.ndarray) -> float:
    return math.sqrt(max(0.0, np.linalg.eigvalsh(gram)[0]))


def _filter_series(damped: Interval, gain: float, most: int) -> list[float]:
    """Return the polynomial that stays smallest on an interval for its value at 1, as a series on that interval."""
    low, high = damped
    rate = math.acosh((2 - high - low) / (high - low))
    degree = max(1, min(int(math.acosh(gain) / rate), most - 1, _HIGHEST_DEGREE))
    return [0.0] * degree + [1 / math.cosh(degree * rate)]
