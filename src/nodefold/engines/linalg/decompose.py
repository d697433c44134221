"""Singular vectors of tall matrices, through their small Gram matrices. `bases` explains their precision."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.backend import Backend, Tall
from nodefold.engines.linalg.bases import (
    FLOAT32_SUFFICES,
    NOISE,
    invert_cholesky,
    orthonormal_factors,
    orthonormalise,
)
from nodefold.engines.linalg.conditioning import Conditioner
from nodefold.engines.linalg.operator import Operator
from nodefold.engines.linalg.precision import magnification, require_precision
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.runtime import blocks, current_workers, parallel_map
from nodefold.runtime.buffers import padded

Apply = Callable[[Tall], Tall]

_OVERSAMPLING = 10
_LARGEST_IN_FLOAT64 = 256
_SPARSE_BELOW = 0.25  # The share of non-zeros under which sparse products repay the conversion.
_GATHERED_VALUES = 2**18  # Each thread converts this many values at a time, which stay in its cache.


class Factored(NamedTuple):
    """The matrix basis · small, and a value for each of its columns. A caller may fuse that product with more work."""

    basis: Tall
    small: np.ndarray
    values: np.ndarray


def sketch_width(rank: int, limit: int) -> int:
    """Return the columns to iterate on for `rank` singular vectors: a few more, up to whole cache lines."""
    return min(padded(rank + _OVERSAMPLING), limit)


def symmetric_eigen(small: np.ndarray, *, roughly: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return ascending eigenvalues, and vectors whose signs do not depend on rounding.

    `roughly` allows float32, which is twice as fast, for a large matrix that was itself summed in float32.
    """
    from scipy.linalg import eigh

    small = (small + small.T) / 2
    if roughly and len(small) > _LARGEST_IN_FLOAT64 and (size := np.abs(small).max()) > 0:
        values, vectors = eigh((small / size).astype(np.float32), driver="evd", check_finite=False)
        values, vectors = size * values.astype(np.float64), vectors.astype(np.float64)
    else:
        values, vectors = np.linalg.eigh(small)
    return values, vectors * np.where(np.sqrt(np.arange(1, len(small) + 1)) @ vectors < 0, -1, 1)


def principal_axes(ops: Backend, x: Tall, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest singular values of x, at most `rank` and none zero, and their right vectors."""
    return _axes_of_product(ops, x, None, rank)


def _axes_of_product(
    ops: Backend, x: Tall, small: np.ndarray | None, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    for precise in (False, True):
        gram = ops.gram(x, precise=precise)
        squares, axes = symmetric_eigen(
            gram if small is None else small.T @ gram @ small, roughly=not precise and x.itemsize == 4
        )
        squares, axes = squares[::-1][:rank], axes[:, ::-1][:, :rank]
        if x.itemsize == 2:
            require_precision(magnification(gram, *invert_cholesky(gram)))
        if x.itemsize == 2 or squares[-1] > FLOAT32_SUFFICES * squares[0]:
            break
    kept = squares > NOISE * squares[0]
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
    conditioner = Conditioner(ops, start.shape, 2 * iterations + 1) if start.itemsize == 2 else None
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
