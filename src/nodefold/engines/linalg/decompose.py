"""Orthonormal bases and singular vectors of tall matrices, through their small Gram matrices.

A Gram matrix squares the condition number. Each function first takes it in float32, which is twice as
fast, and takes it again in float64 when that was not enough.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.buffers import padded

Apply = Callable[[Tall], Tall]

_OVERSAMPLING = 10
_SPARSE_BELOW = 0.25  # The share of non-zeros under which sparse products repay the conversion.
_GATHERED_VALUES = 2**18  # Each thread converts this many values at a time, which stay in its cache.
_FLOAT32_SUFFICES = 1e-4  # The smallest squared ratio that a float32 Gram matrix resolves well.
_NOISE = 1e-10  # A smaller squared ratio is the rounding of the float32 matrix itself.


def sketch_width(rank: int, limit: int) -> int:
    """Return the columns to iterate on for `rank` singular vectors: a few more, up to whole cache lines."""
    return min(padded(rank + _OVERSAMPLING), limit)


def orthonormalise(ops: Backend, x: Tall, *, roughly: bool = False) -> Tall:
    """Return the Q of x = QR. A column that depends on those before it comes back zero.

    With `roughly`, x itself comes back if float32 can take another power iteration on it.
    """
    for _ in range(3):
        gram = ops.gram(x)
        inverse, pivots = _invert_cholesky(gram)
        if pivots.min() > _FLOAT32_SUFFICES:
            return x if roughly and _is_well_conditioned(gram, inverse) else ops.times(x, inverse)
        inverse, pivots = _invert_cholesky(ops.gram(x, precise=True))
        x = ops.times(x, inverse * (pivots > _NOISE))
    return x


def _is_well_conditioned(gram: np.ndarray, inverse: np.ndarray) -> bool:
    """Tell whether a Gram matrix is well conditioned, and far from overflow and underflow."""
    size = np.linalg.norm(gram, 1)
    return bool(1e-12 < size < 1e14 and size * np.linalg.norm(inverse @ inverse.T, 1) < 1 / _FLOAT32_SUFFICES)


def _invert_cholesky(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return R⁻¹ for gram = R'R, and the share of each column's energy that earlier columns lack."""
    from scipy.linalg import lapack

    lengths = np.sqrt(np.diag(gram))
    scale = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
    cosines = gram * scale * scale[:, None]
    np.fill_diagonal(cosines, 1 + _NOISE / 100)
    factor, failed_at = lapack.dpotrf(cosines)
    if failed_at:
        factor[failed_at - 1 :] = np.eye(len(gram))[failed_at - 1 :]
    pivots = np.diag(factor) ** 2 * (np.arange(1, len(gram) + 1) < (failed_at or np.inf))
    return scale[:, None] * lapack.dtrtri(factor)[0], pivots


def symmetric_eigen(small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ascending eigenvalues, and vectors whose signs do not depend on rounding."""
    values, vectors = np.linalg.eigh((small + small.T) / 2)
    return values, vectors * np.where(np.sqrt(np.arange(1, len(small) + 1)) @ vectors < 0, -1, 1)


def principal_axes(ops: Backend, x: Tall, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest singular values of x, at most `rank` and none zero, and their right vectors."""
    for precise in (False, True):
        squares, axes = symmetric_eigen(ops.gram(x, precise=precise))
        squares, axes = squares[::-1][:rank], axes[:, ::-1][:, :rank]
        if squares[-1] > _FLOAT32_SUFFICES * squares[0]:
            break
    kept = squares > _NOISE * squares[0]
    return np.sqrt(squares[kept]), axes[:, kept]


def randomized_svd(
    ops: Backend, apply: Apply, apply_transposed: Apply, start: Tall, rank: int, iterations: int
) -> tuple[Tall, np.ndarray]:
    """Return U√Σ and Σ of the matrix that `apply` multiplies by, from the random matrix `start`.

    It takes 2 × `iterations` + 2 products. There are fewer than `rank` columns if the matrix has no more.
    """
    basis = apply(start)
    del start
    for _ in range(iterations):
        # One step a line, so that each matrix is dropped before the next is made.
        basis = orthonormalise(ops, basis, roughly=True)
        basis = apply_transposed(basis)
        basis = apply(basis)
    basis = orthonormalise(ops, basis)
    values, axes = principal_axes(ops, apply_transposed(basis), rank)
    return ops.times(basis, axes * np.sqrt(values)), values


def dense_svd(
    ops: Backend, x: Tall, rank: int, iterations: int, seed: int, *, symmetric: bool = False
) -> Tall:
    """Return V√Σ of a square matrix that is held whole, by `randomized_svd` of its transpose."""
    apply: Apply
    apply_transposed: Apply
    if np.mean(ops.gather(x, np.arange(0, x.shape[0], 32)) != 0) < _SPARSE_BELOW:
        matrix = _as_sparse(ops, x)
        apply = partial(ops.product, ops.prepare(Operator(matrix)))
        apply_transposed = (
            apply if symmetric else partial(ops.product, ops.prepare(Operator(matrix.T.tocsr())))
        )
    else:
        apply = lambda y: ops.times(x, ops.gather(y))  # noqa: E731
        apply_transposed = apply if symmetric else lambda y: ops.tall(ops.gram(x, y))
    start = ops.random(x.shape[0], sketch_width(rank, x.shape[0]), seed)
    return randomized_svd(ops, apply_transposed, apply, start, rank, iterations)[0]


def _as_sparse(ops: Backend, x: Tall) -> Csr:
    width = x.shape[1]

    def entries(block: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        places = np.flatnonzero(block != 0)
        starts = np.arange(len(block) + 1) * width
        counts = np.diff(np.searchsorted(places, starts))
        return block.take(places), (places - np.repeat(starts[:-1], counts)).astype(np.int32), counts

    parts = []
    for rows in blocks(x.shape[0], current_workers() * max(1, _GATHERED_VALUES // width)):
        gathered = ops.gather(x, np.arange(rows.start, rows.stop))
        parts += parallel_map(entries, np.array_split(gathered, current_workers()))
    values, indices, counts = map(np.concatenate, zip(*parts, strict=True))
    return csr(values, indices, np.concatenate([[0], np.cumsum(counts)]), width)
