"""When 16-bit storage is enough for a basis.

Storing a value rounds it by about 0.2 %. That noise is spread over all n dimensions, so iterating shrinks it as it
does the random start. It does harm only when a column nearly repeats the others, so that little more than the
noise is its own. The factor by which orthonormalising would magnify the noise measures that.
"""

import numpy as np

MOST_MAGNIFICATION = 128  # A fifth of some column would then be noise.


class PrecisionLostError(ArithmeticError):
    """A matrix is too ill-conditioned for 16-bit storage. The job must be run again in float32."""


def magnification(gram: np.ndarray, inverse: np.ndarray, pivots: np.ndarray) -> float:
    """Return the most that a column of x·inverse magnifies x's rounding, given `invert_cholesky` of x's Gram matrix."""
    if not pivots.min(initial=1) > 0:
        return np.inf
    return float(np.sqrt((np.diag(gram) @ inverse**2).max(initial=1)))


def require_precision(magnified: float) -> None:
    """Give up on 16-bit storage if a step would magnify its rounding too much."""
    if not magnified <= MOST_MAGNIFICATION:
        raise PrecisionLostError
