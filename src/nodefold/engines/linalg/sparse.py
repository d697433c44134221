"""Small helpers on SciPy CSR matrices."""

from typing import Any

import numpy as np

from nodefold.runtime import kernel

Csr = Any  # scipy.sparse.csr_array, which is too slow to import for an annotation


def csr(values: np.ndarray, indices: np.ndarray, indptr: np.ndarray, columns: int | None = None) -> Csr:
    """Wrap CSR arrays, square unless `columns` is given, without copying the long ones."""
    from scipy.sparse import csr_array

    rows = len(indptr) - 1
    if len(indices) < 2**31:
        indptr = indptr.astype(np.int32)  # Or SciPy would widen the indices to match.
    return csr_array((values, indices, indptr), shape=(rows, rows if columns is None else columns))


def with_values(matrix: Csr, values: np.ndarray) -> Csr:
    """Return a float32 matrix with the same entries as `matrix` and other values."""
    return csr(values.astype(np.float32, copy=False), matrix.indices, matrix.indptr, matrix.shape[1])


def of_rows(matrix: Csr, per_row: np.ndarray) -> np.ndarray:
    """Return, for each entry, its row's number in `per_row`."""
    return np.repeat(per_row, np.diff(matrix.indptr))


def row_sums(matrix: Csr) -> np.ndarray:
    """Return the sum of each row, taken in float64."""
    return _row_sums(matrix.indptr.astype(np.int64, copy=False), matrix.data)


@kernel
def _row_sums(indptr: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.empty(len(indptr) - 1)
    for row in range(len(sums)):
        total = 0.0
        for value in values[indptr[row] : indptr[row + 1]]:
            total += value
        sums[row] = total
    return sums


def reciprocal(values: np.ndarray) -> np.ndarray:
    """Return 1/values, and 0 for 0."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def scaled(matrix: Csr, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> Csr:
    """Return diag(rows) · matrix · diag(columns)."""
    values = np.empty(matrix.nnz, np.float32)
    indptr = matrix.indptr.astype(np.int64, copy=False)
    rows = np.ones(matrix.shape[0]) if rows is None else rows.astype(np.float64)
    columns = np.empty(0, np.float32) if columns is None else columns.astype(np.float32)
    _scale(indptr, matrix.indices, matrix.data, rows, columns, values)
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
