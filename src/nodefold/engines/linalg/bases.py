"""Orthonormal bases of tall matrices, by Cholesky factors of their small Gram matrices.

A Gram matrix squares the condition number. It is first taken in float32, which is twice as fast, and again in
float64 when that was not enough. A 16-bit matrix that is too ill-conditioned raises `PrecisionLostError` instead.
"""

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall
from nodefold.engines.linalg.precision import magnification, require_precision

FLOAT32_SUFFICES = 1e-4  # The smallest squared ratio that a float32 Gram matrix resolves well.
NOISE = 1e-10  # A smaller squared ratio is the rounding of the float32 matrix itself.
NEARLY_ORTHOGONAL = 16  # A basis that magnifies rounding no more than this can be used as it is.
SAFE_SQUARES = (1e-12, 1e20)  # Within these, a basis can take a product and then a float32 Gram matrix.


def orthonormalise(ops: Backend, x: Tall, *, roughly: bool = False) -> Tall:
    """Return the Q of x = QR. A column that depends on those before it comes back zero.

    With `roughly`, x itself comes back if float32 can take another power iteration on it.
    """
    for _ in range(3):
        gram = ops.gram(x)
        inverse, pivots = invert_cholesky(gram)
        if x.itemsize == 2:
            require_precision(magnification(gram, inverse, pivots))
            return ops.times(x, inverse)
        if pivots.min() > FLOAT32_SUFFICES:
            return x if roughly and _is_well_conditioned(gram, inverse) else ops.times(x, inverse)
        inverse, pivots = invert_cholesky(ops.gram(x, precise=True))
        x = ops.times(x, inverse * (pivots > NOISE))
    return x


def orthonormal_factors(ops: Backend, x: Tall) -> tuple[Tall, np.ndarray]:
    """Return two factors of the Q of x = QR. The first is x itself if that is well conditioned, which saves a pass."""
    gram = ops.gram(x)
    inverse, pivots = invert_cholesky(gram)
    magnified = magnification(gram, inverse, pivots)
    if x.itemsize == 2:
        require_precision(magnified)
    elif not pivots.min() > FLOAT32_SUFFICES:
        return orthonormalise(ops, x), np.eye(len(gram))
    if magnified <= NEARLY_ORTHOGONAL and SAFE_SQUARES[0] < gram.max() < SAFE_SQUARES[1]:
        return x, inverse
    return ops.times(x, inverse), np.eye(len(gram))


def _is_well_conditioned(gram: np.ndarray, inverse: np.ndarray) -> bool:
    """Tell whether a Gram matrix is well conditioned, and far from overflow and underflow."""
    size = np.linalg.norm(gram, 1)
    return bool(1e-12 < size < 1e14 and size * np.linalg.norm(inverse @ inverse.T, 1) < 1 / FLOAT32_SUFFICES)


def invert_cholesky(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return R⁻¹ for gram = R'R, and the share of each column's energy that earlier columns lack."""
    from scipy.linalg import lapack

    lengths = np.sqrt(np.diag(gram))
    scale = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    cosines = gram * scale * scale[:, None]
    np.fill_diagonal(cosines, 1 + NOISE / 100)
    factor, failed_at = lapack.dpotrf(cosines)
    if failed_at:
        factor[failed_at - 1 :] = np.eye(len(gram))[failed_at - 1 :]
    pivots = np.diag(factor) ** 2 * (np.arange(1, len(gram) + 1) < (failed_at or np.inf))
    return scale[:, None] * lapack.dtrtri(factor)[0], pivots
