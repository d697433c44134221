"""Orthonormal bases and singular vectors of tall matrices, through their small Gram matrices.

A Gram matrix squares the condition number. Each function first takes it in float32, which is twice as
fast, and takes it again in float64 when that was not enough. A 16-bit matrix that is too ill-conditioned
raises `PrecisionLostError` instead.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.precision import MOST_MAGNIFICATION, magnification, require_precision
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.buffers import padded

Apply = Callable[[Tall], Tall]

_OVERSAMPLING = 10
_SPARSE_BELOW = 0.25  # The share of non-zeros under which sparse products repay the conversion.
_GATHERED_VALUES = 2**18  # Each thread converts this many values at a time, which stay in its cache.
_FLOAT32_SUFFICES = 1e-4  # The smallest squared ratio that a float32 Gram matrix resolves well.
_NOISE = 1e-10  # A smaller squared ratio is the rounding of the float32 matrix itself.
_NEARLY_ORTHOGONAL = 16  # A basis that magnifies rounding no more than this can be used as it is.
_MAGNIFICATION_AIMED_AT = MOST_MAGNIFICATION / 2
_SKETCH_ROWS_PER_COLUMN = 32  # A sketch this tall keeps singular values to within a fifth.
_LARGEST_SQUARE = 1e40  # Beyond this, a few more products could leave float32's range.


class Factored(NamedTuple):
    """The matrix basis · small, and a value for each of its columns. A caller may fuse that product with more work."""

    basis: Tall
    small: np.ndarray
    values: np.ndarray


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
        if x.itemsize == 2:
            require_precision(magnification(gram, inverse, pivots))
            return ops.times(x, inverse)
        if pivots.min() > _FLOAT32_SUFFICES:
            return x if roughly and _is_well_conditioned(gram, inverse) else ops.times(x, inverse)
        inverse, pivots = _invert_cholesky(ops.gram(x, precise=True))
        x = ops.times(x, inverse * (pivots > _NOISE))
    return x


def orthonormal_factors(ops: Backend, x: Tall) -> tuple[Tall, np.ndarray]:
    """Return two factors of the Q of x = QR. The first is x itself if that is well conditioned, which saves a pass."""
    gram = ops.gram(x)
    inverse, pivots = _invert_cholesky(gram)
    magnified = magnification(gram, inverse, pivots)
    if x.itemsize == 2:
        require_precision(magnified)
    elif not pivots.min() > _FLOAT32_SUFFICES:
        return orthonormalise(ops, x), np.eye(len(gram))
    if magnified <= _NEARLY_ORTHOGONAL and 1e-12 < gram.max() < 1e20:
        return x, inverse
    return ops.times(x, inverse), np.eye(len(gram))


class _Conditioner:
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
        inverse, pivots = _invert_cholesky(gram)
        magnified = magnification(gram, inverse, pivots)
        # Growth speeds up, so the later of two products is given most of it.
        growth = (magnified / self._magnified) ** (1 if self._has_looked else 2 / 3)
        self._growth = max(growth, self._growth)
        # Once a few directions dominate, each product multiplies by nearly the same factor.
        is_steady = self._has_looked and self._magnified > 2
        expected = min(self._growth, 1.25 * growth) if is_steady else self._growth
        self._magnified, self._has_looked = magnified, True
        limit = min(_MAGNIFICATION_AIMED_AT / expected, _NEARLY_ORTHOGONAL if is_last else np.inf)
        if magnified <= limit and gram.max() < (1e20 if is_last else _LARGEST_SQUARE):
            return x
        self._magnified, self._passes = 1.0, self._passes + 1
        # A huge hub shows suddenly, in the first products. Noise then replaces what was still much like a random start.
        is_harmless = self._done <= min(4, self._products - 5) and self._passes == 1 and magnified < np.inf
        if magnified <= MOST_MAGNIFICATION or is_harmless:
            return self._ops.times(x, inverse)
        return orthonormalise(self._ops, x)  # The sketch may only have added two hubs together.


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
    return _axes_of_product(ops, x, None, rank)


def _axes_of_product(
    ops: Backend, x: Tall, small: np.ndarray | None, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    for precise in (False, True):
        gram = ops.gram(x, precise=precise)
        squares, axes = symmetric_eigen(gram if small is None else small.T @ gram @ small)
        squares, axes = squares[::-1][:rank], axes[:, ::-1][:, :rank]
        if x.itemsize == 2:
            require_precision(magnification(gram, *_invert_cholesky(gram)))
        if x.itemsize == 2 or squares[-1] > _FLOAT32_SUFFICES * squares[0]:
            break
    kept = squares > _NOISE * squares[0]
    return np.sqrt(squares[kept]), axes[:, kept]


def randomized_svd(
    ops: Backend, apply: Apply, apply_transposed: Apply, start: Tall, rank: int, iterations: int
) -> tuple[Tall, np.ndarray]:
    """Return U√Σ and Σ of the matrix that `apply` multiplies by, from the random matrix `start`.

    It takes 2 × `iterations` + 2 products. There are fewer than `rank` columns if the matrix has no more.
    """
    held = [start]
    del start  # So that it is dropped after the first product.
    basis, small, values = factored_svd(ops, apply, apply_transposed, held.pop(), rank, iterations)
    return ops.times(basis, small), values


def factored_svd(
    ops: Backend, apply: Apply, apply_transposed: Apply, start: Tall, rank: int, iterations: int
) -> Factored:
    """Return what `randomized_svd` does, with the last product left undone."""
    conditioner = _Conditioner(ops, start.shape, 2 * iterations + 1) if start.itemsize == 2 else None
    basis = start
    del start
    # One step a line, so that each matrix is dropped before the next is made.
    for step in range(2 * iterations + 1):
        if step % 2 and not conditioner:
            basis = orthonormalise(ops, basis, roughly=True)
        basis = apply_transposed(basis) if step % 2 else apply(basis)
        if conditioner:
            basis = conditioner(basis)
    basis, inverse = orthonormal_factors(ops, basis)
    values, axes = _axes_of_product(ops, apply_transposed(basis), inverse, rank)
    return Factored(basis, inverse @ axes * np.sqrt(values), values)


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
