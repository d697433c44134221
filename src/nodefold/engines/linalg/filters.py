"""Polynomial approximations of functions of a matrix whose eigenvalues lie in [−1, 1]."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

_HIGHEST_DEGREE = 96


def chebyshev_series(function: Callable[..., Any], tolerance: float = 0.0) -> np.ndarray:
    """Expand `function` on [−1, 1], and cut the terms that sum to under `tolerance` of the whole.

    Each term cut is a sparse product saved.
    """
    series = chebyshev.chebinterpolate(function, _HIGHEST_DEGREE)
    tails = np.cumsum(np.abs(series[::-1]))[::-1]
    return series[: max(1, int(np.count_nonzero(tails > tolerance * tails[0])))]


def power_series(weights: Sequence[float]) -> list[float]:
    """Return the Chebyshev series of Σ weights[j] x^j."""
    return chebyshev.poly2cheb(np.array(weights, float)).tolist()
