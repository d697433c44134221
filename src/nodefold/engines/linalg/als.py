"""Alternating least squares for implicit feedback, in memory. Importing this loads Numba.

Each row is solved by a few steps of conjugate gradients. Both tables are first turned to the principal axes of the
fixed one. That keeps every dot product, and makes the term over all pairs diagonal, so a step costs only a pass
over the row's edges, and the diagonal serves as its preconditioner.
"""

from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.backends.host import summed
from nodefold.engines.linalg.decompose import symmetric_eigen
from nodefold.engines.linalg.sparse import Csr, row_sums, without_empty_columns
from nodefold.runtime import blocks, inline, kernel, parallel_map
from nodefold.runtime.buffers import LINE, aligned_zeros
from nodefold.runtime.jit import simd
from nodefold.runtime.progress import advancer
from nodefold.runtime.random import fill_random

DEGREE_SHIFT = 48  # It is added to each degree in the penalty, so that nodes with few edges are shrunk more.

_STEPS_IN_A_SWEEP = 2
_STEPS_TO_CONVERGE = 50
_STRIDE = 1.7  # Over-relaxation. The loss falls at any stride under 2, and in fewer sweeps than at 1.
_TOLERANCE = 1e-10  # Of the squared residual, relative to the first.
_START_LENGTH = 0.3
_BLOCK_ROWS = 1024
_AHEAD = 4  # Edges between a row's prefetch and its use.


class Loss(NamedTuple):
    """Σ_edges w (1 − x·y)² + Σ_pairs (x·y)² / alpha + regularisation Σ_nodes (degree + DEGREE_SHIFT) |x|²."""

    alpha: float
    regularisation: float


def alternate(edges: Csr, rank: int, loss: Loss, sweeps: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return vectors for the rows and for the columns of `edges`, with the strongest axes first.

    The rows are solved first and last. The progress bar advances by 2 × `sweeps` + 1.
    """
    rows, columns = (aligned_zeros(count, rank) for count in edges.shape)
    fill_random(columns, np.arange(len(columns)), seed, _START_LENGTH * (3 / rank) ** 0.5)
    transposed = edges.T.tocsr()
    _improve(edges, rows, columns, gram(columns), loss, _STEPS_IN_A_SWEEP)
    # No trace of the random start stays in a row, so nodes with the same edges get one vector.
    columns[:] = 0
    for sweep in range(sweeps):
        stride = _STRIDE if 0 < sweep < sweeps - 1 else 1.0
        _improve(transposed, columns, rows, gram(rows), loss, _STEPS_IN_A_SWEEP, stride)
        _improve(edges, rows, columns, gram(columns), loss, _STEPS_IN_A_SWEEP, stride)
    return rows, columns


def fold_in(edges: Csr, vectors: np.ndarray, side: np.ndarray, loss: Loss) -> np.ndarray:
    """Return the best vector for each row of `edges`, whose columns are the rows of `vectors`.

    `side` has the rows of all the nodes that these could be linked to.
    """
    edges, used = without_empty_columns(edges)
    solved = np.zeros((edges.shape[0], vectors.shape[1]), np.float32)
    axes = _improve(edges, solved, vectors[used], gram(vectors, side), loss, _STEPS_TO_CONVERGE)
    _turn(solved, axes.T)
    return solved


def gram(vectors: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """Return X'X in float64, for all of the vectors or for some `rows`."""

    def of_block(part: slice) -> list[np.ndarray]:
        block = vectors[part if rows is None else rows[part]]
        return [block.T @ block]

    return summed(parallel_map(of_block, _blocks(len(vectors if rows is None else rows), vectors)))[0]


def _improve(
    edges: Csr,
    own: np.ndarray,
    fixed: np.ndarray,
    moments: np.ndarray,
    loss: Loss,
    steps: int,
    stride: float = 1.0,
) -> np.ndarray:
    """Turn both tables to the axes of the Gram matrix `moments`, improve `own`, and return those axes.

    A row moves `stride` times as far as its steps lead.
    """
    values, axes = symmetric_eigen(moments)
    axes = np.ascontiguousarray(axes[:, ::-1], np.float32)
    diagonal = (values[::-1].clip(0) / loss.alpha).astype(np.float32)
    penalties = (loss.regularisation * (row_sums(edges) + DEGREE_SHIFT)).astype(np.float32)
    arrays = edges.indptr.astype(np.int64), edges.indices.astype(np.int32, copy=False), edges.data
    advance = advancer()

    def solve(part: slice) -> None:
        own[part] = before = own[part] @ axes
        _solve_rows(arrays, own, fixed, diagonal, penalties, steps, part.start, part.stop)
        if stride != 1:
            before -= own[part]
            before *= 1 - stride
            own[part] += before
        advance((part.stop - part.start) / len(own))

    _turn(fixed, axes)
    parallel_map(solve, _blocks(len(own), own))
    return axes


def _turn(vectors: np.ndarray, axes: np.ndarray) -> None:
    parallel_map(lambda part: np.copyto(vectors[part], vectors[part] @ axes), _blocks(len(vectors), vectors))


def _blocks(count: int, vectors: np.ndarray) -> list[slice]:
    """Cut rows into blocks, which are long enough that their Gram matrices take less memory than they do."""
    return blocks(count, max(_BLOCK_ROWS, 4 * vectors.shape[1]))


@kernel
def _solve_rows(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    own: np.ndarray,
    fixed: np.ndarray,
    diagonal: np.ndarray,
    penalties: np.ndarray,
    steps: int,
    start: int,
    stop: int,
) -> None:
    """Take steps on (diagonal + penalty + Σ w y y') x = Σ w y, for each row x and its neighbours y."""
    width = own.shape[1]
    work = np.empty((4, width), np.float32)
    scale, residual, direction, image = work[0], work[1], work[2], work[3]
    for row in range(start, stop):
        x = own[row]
        for column in range(width):
            scale[column] = diagonal[column] + penalties[row]
            residual[column] = -scale[column] * x[column]
        _add_neighbours(edges, row, fixed, x, np.float32(1), np.float32(-1), residual)
        size = 0.0
        for column in range(width):
            direction[column] = residual[column] / scale[column]
            size += np.float64(direction[column]) * residual[column]
        enough = _TOLERANCE * size
        for _ in range(steps):
            for column in range(width):
                image[column] = scale[column] * direction[column]
            _add_neighbours(edges, row, fixed, direction, np.float32(0), np.float32(1), image)
            curvature = 0.0
            for column in range(width):
                curvature += np.float64(direction[column]) * image[column]
            if size <= enough or curvature <= 0:
                break
            step = np.float32(size / curvature)
            earlier, size = size, 0.0
            for column in range(width):
                x[column] += step * direction[column]
                residual[column] -= step * image[column]
                size += np.float64(residual[column] / scale[column]) * residual[column]
            kept = np.float32(size / earlier)
            for column in range(width):
                direction[column] = residual[column] / scale[column] + kept * direction[column]


@inline
def _add_neighbours(
    edges: tuple[np.ndarray, np.ndarray, np.ndarray],
    row: int,
    fixed: np.ndarray,
    x: np.ndarray,
    constant: float,
    factor: float,
    out: np.ndarray,
) -> None:
    """Add Σ w (constant + factor x·y) y to `out`, over the row's neighbours y."""
    indptr, indices, weights = edges
    width = fixed.shape[1]
    for edge in range(indptr[row], indptr[row + 1]):
        coming = indices[min(edge + _AHEAD, len(indices) - 1)] * width
        for line in range(0, width, LINE):
            simd.prefetch(fixed, coming + line)
        other = np.uint32(indices[edge])
        product = np.float32(0)
        for column in range(width):
            product += x[column] * fixed[other, column]
        share = weights[edge] * (constant + factor * product)
        for column in range(width):
            out[column] += share * fixed[other, column]
