"""Small helpers on SciPy CSR matrices."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from nodefold.runtime import blocks, current_workers, kernel, parallel_map

Csr = Any  # scipy.sparse.csr_array, which is too slow to import for an annotation

_FEWEST_ENTRIES, _MOST_ENTRIES = 2**13, 2**17  # The limits on one task.


def csr(values: np.ndarray, indices: np.ndarray, indptr: np.ndarray, columns: int | None = None) -> Csr:
    """Wrap CSR arrays, square unless `columns` is given, without copying the long ones."""
    from scipy.sparse import csr_array

    rows = len(indptr) - 1
    if len(indices) < 2**31:
        indptr = indptr.astype(np.int32, copy=False)  # Or SciPy would widen the indices to match.
    return csr_array((values, indices, indptr), shape=(rows, rows if columns is None else columns))


def with_values(matrix: Csr, values: np.ndarray) -> Csr:
    """Return a float32 matrix with the same entries as `matrix` and other values."""
    return csr(values.astype(np.float32, copy=False), matrix.indices, matrix.indptr, matrix.shape[1])


def row_runs(indptr: np.ndarray) -> list[tuple[int, int]]:
    """Cut the rows into runs of about equal work, for tasks in which rows do not affect one another.

    Such cuts can follow the number of workers and change no result.
    """
    rows = len(indptr) - 1
    total = int(indptr[-1]) + rows
    workers = min(current_workers(), 1 + total // _FEWEST_ENTRIES)
    tasks = workers * -(-total // (workers * _MOST_ENTRIES))
    if tasks <= 1:
        return [(0, rows)]
    marks = np.arange(0, rows, 1 + rows // (256 * tasks))
    cuts = marks[np.searchsorted(indptr[marks] + marks, np.arange(tasks) * (total / tasks), "right") - 1]
    return list(pairwise([*np.unique(cuts).tolist(), rows]))


def of_rows(matrix: Csr, per_row: np.ndarray) -> np.ndarray:
    """Return, for each entry, its row's number in `per_row`."""
    return np.repeat(per_row, np.diff(matrix.indptr))


def row_sums(matrix: Csr) -> np.ndarray:
    """Return the sum of each row, taken in float64."""
    return weighted_sums(matrix, np.empty(0))


def weighted_sums(matrix: Csr, vector: np.ndarray) -> np.ndarray:
    """Return matrix · vector, taken in float64 on all threads. An empty vector stands for ones."""
    indptr, sums = matrix.indptr.astype(np.int64, copy=False), np.empty(matrix.shape[0])
    arrays = (indptr, matrix.indices, matrix.data, vector.astype(np.float32))
    parallel_map(lambda run: _weighted_sums(*arrays, sums, *run), row_runs(indptr))
    return sums


@kernel
def _weighted_sums(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    vector: np.ndarray,
    sums: np.ndarray,
    start: int,
    stop: int,
) -> None:
    for row in range(start, stop):
        total = 0.0
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            total += np.float64(values[entry]) * (vector[np.uint32(indices[entry])] if len(vector) else 1)
        sums[row] = total


def is_constant(values: np.ndarray) -> bool:
    """Tell whether there are values, and all are equal."""
    if not len(values) or values[0] != values[-1]:
        return False
    parts = blocks(len(values), 2**20) if values.strides[0] else []
    return all(parallel_map(lambda part: (values[part] == values[0]).all(), parts))


def reciprocal(values: np.ndarray) -> np.ndarray:
    """Return 1/values, and 0 for 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def scaled(
    matrix: Csr,
    rows: np.ndarray | None = None,
    columns: np.ndarray | None = None,
    function: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Csr:
    """Return diag(rows) · matrix · diag(columns), with any `function` applied to its entries a run at a time."""
    values = np.empty(matrix.nnz, np.float32)
    indptr = matrix.indptr.astype(np.int64, copy=False)
    rows = np.ones(matrix.shape[0]) if rows is None else rows.astype(np.float64, copy=False)
    columns = np.empty(0, np.float32) if columns is None else columns.astype(np.float32)

    def form(run: tuple[int, int]) -> None:
        _scale(indptr[run[0] : run[1] + 1], matrix.indices, matrix.data, rows[slice(*run)], columns, values)
        if function:
            entries = slice(indptr[run[0]], indptr[run[1]])
            values[entries] = function(values[entries])

    parallel_map(form, row_runs(indptr))
    return with_values(matrix, values)


@kernel
def _scale(
    indptr: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    for row in range(len(rows)):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            out[entry] = (
                values[entry] * rows[row] * (columns[np.uint32(indices[entry])] if len(columns) else 1)
            )


def row_normalised(matrix: Csr) -> Csr:
    """Return the matrix with each non-empty row summing to 1."""
    return scaled(matrix, rows=reciprocal(row_sums(matrix)))


def plus_identity(matrix: Csr) -> Csr:
    """Return matrix + I."""
    from scipy.sparse import eye_array

    return matrix + eye_array(matrix.shape[0], dtype=np.float32, format="csr")


def restricted(matrix: Csr, nodes: np.ndarray) -> Csr:
    """Return the rows and columns of `nodes`, which are sorted and make up whole components."""
    if len(nodes) == matrix.shape[0]:
        return matrix
    position = np.zeros(matrix.shape[0], np.int32)
    position[nodes] = np.arange(len(nodes))
    rows = matrix[nodes]
    return csr(rows.data, position.take(rows.indices), rows.indptr)


def relabelled(matrix: Csr, labels: np.ndarray, count: int) -> Csr:
    """Return the matrix with column j added into column `labels[j]`. Its entries are not merged."""
    indices = np.empty(matrix.nnz, np.int32)
    labels = labels.astype(np.int32, copy=False)
    parallel_map(
        lambda part: labels.take(matrix.indices[part], out=indices[part], mode="clip"),
        blocks(matrix.nnz, _MOST_ENTRIES),
    )
    return csr(matrix.data, indices, matrix.indptr, count)


def reordered(matrix: Csr, order: np.ndarray) -> Csr:
    """Return matrix[order][:, order] for a permutation.

    A row's entries keep their order, so they do not ascend. Values that are all equal take no memory, and are
    then read-only.
    """
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    old = matrix.indptr.astype(np.int64, copy=False)
    indptr = np.zeros(len(old), np.int64)
    np.cumsum(np.diff(old)[order], out=indptr[1:])
    indices = np.empty(matrix.nnz, np.int32)
    moved = np.empty(0 if is_constant(matrix.data) else matrix.nnz, matrix.dtype)
    source, target = (old, matrix.indices, matrix.data), (indptr, indices, moved)
    parallel_map(lambda run: _reorder(source, order, position, target, *run), row_runs(indptr))
    return csr(moved if len(moved) else np.broadcast_to(matrix.data[:1].copy(), matrix.nnz), indices, indptr)


@kernel
def _reorder(
    source: tuple, order: np.ndarray, position: np.ndarray, target: tuple, start: int, stop: int
) -> None:
    indptr, indices, values = target
    # Copying first and renumbering afterwards lets the processor wait for many scattered reads at once.
    for row in range(start, stop):
        shift = source[0][order[row]] - indptr[row]
        for entry in range(indptr[row], indptr[row + 1]):
            indices[np.uint64(entry)] = source[1][np.uint64(entry + shift)]
            if len(values):
                values[np.uint64(entry)] = source[2][np.uint64(entry + shift)]
    for entry in range(np.uint64(indptr[start]), np.uint64(indptr[stop])):
        indices[entry] = position[np.uint32(indices[entry])]


def spectral_radius(matrix: Csr) -> float:
    """Estimate the largest eigenvalue of a non-negative matrix, from below, by power iteration."""
    vector = np.full(matrix.shape[0], matrix.shape[0] ** -0.5, np.float32)
    radius = 0.0
    shift = float(matrix.sum()) / matrix.shape[0] / 2
    for _ in range(100):
        image = matrix @ vector
        earlier, radius = radius, float(np.linalg.norm(image))
        if abs(radius - earlier) <= 1e-5 * radius:
            break
        vector = image + vector * shift  # Unshifted, it would oscillate on a bipartite graph.
        vector /= np.linalg.norm(vector)
    return radius


def pick_columns(rows: Csr, wanted: np.ndarray) -> Csr:
    """Return rows[:, wanted], for ascending `wanted`, in a time that does not grow with the columns as SciPy's does."""
    places = np.minimum(np.searchsorted(wanted, rows.indices), len(wanted) - 1)
    kept = np.flatnonzero(wanted[places] == rows.indices)
    return csr(
        rows.data[kept], places[kept].astype(np.int32), np.searchsorted(kept, rows.indptr), len(wanted)
    )


def without_empty_columns(rows: Csr) -> tuple[Csr, np.ndarray]:
    """Return the matrix without its empty columns, and the numbers of those left."""
    used, indices = np.unique(rows.indices, return_inverse=True)
    return csr(rows.data, indices.astype(np.int32), rows.indptr, len(used)), used
