"""Adjacency matrices, sparse or dense."""

from typing import Any

import numpy as np

from nodefold.errors import InputError
from nodefold.io.edges import Edges, two_sided_ids
from nodefold.io.options import ReadOptions
from nodefold.runtime.limits import require_memory

_SIDES = ("row", "column")


def from_matrix(matrix: Any, options: ReadOptions) -> Edges:
    """Return a matrix's entries as edges between nodes numbered from 0."""
    entries = _canonical(matrix)
    height, width = entries.shape
    rows = np.repeat(np.arange(height, dtype=np.int32), np.diff(entries.indptr))
    columns, values = entries.indices, entries.data
    if options.bipartite or height != width:
        if options.bipartite is False:
            raise InputError(f"A {height} × {width} matrix is not square, so it can only be bipartite.")
        ids = two_sided_ids(_SIDES, np.arange(height), np.arange(width))
        edges = Edges(ids, rows, columns + height, sides=_SIDES)
    else:
        upper = rows <= columns
        triangular = upper.all() or (rows >= columns).all()
        symmetric = not triangular and _is_symmetric(entries)
        if symmetric and not options.directed:
            rows, columns, values = rows[upper], columns[upper], values[upper]
        edges = Edges(np.arange(height), rows, columns, directed=not (triangular or symmetric))
    if options.weighted or options.min_weight is not None or (values != 1).any():
        edges.weights, edges.weights_from = values, "the matrix"
    return edges


def _canonical(matrix: Any) -> Any:
    """Return a float64 CSR copy with sorted rows, and neither repeats nor stored zeros."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix is 2-D and real, not {matrix.ndim}-D and {matrix.dtype}.")
    require_memory(
        32 * sum(matrix.shape), f"A graph of {max(matrix.shape):,} nodes", "Check the matrix's shape."
    )
    entries = sparse.csr_array(matrix.copy() if sparse.issparse(matrix) else matrix, dtype=np.float64)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return entries


def _is_symmetric(entries: Any) -> bool:
    """Tell whether the matrix equals its transpose to float32 rounding."""
    mirror = entries.T.tocsr()
    return (
        np.array_equal(entries.indptr, mirror.indptr)
        and np.array_equal(entries.indices, mirror.indices)
        and np.allclose(entries.data, mirror.data, rtol=1e-5, atol=0)
    )
