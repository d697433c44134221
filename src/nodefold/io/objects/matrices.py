"""Adjacency matrices, sparse or dense."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.errors import InputError
from nodefold.io.edges import Edges, require_nodes, two_sided
from nodefold.io.options import ReadOptions
from nodefold.runtime.limits import require_room

_SIDES = ("row", "column")
_PER_ENTRY = 56  # Bytes of a copy, of its transpose, and of comparing the two.

Names = tuple[np.ndarray, np.ndarray]


class Entries(NamedTuple):
    """A matrix as its input lists it, repeats included. `canonical` is its CSR form, if that is at hand."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray | None
    shape: tuple[int, int]
    locate: Callable[[int], str] | None = None
    canonical: Any = None


def from_matrix(matrix: Any, options: ReadOptions, names: Names | None = None) -> Edges:
    """Return a matrix's entries as edges. `names` are the ids of its rows and columns; by default, from 0."""
    whole = _canonical(matrix)
    rows = np.repeat(np.arange(whole.shape[0], dtype=np.int32), np.diff(whole.indptr))
    has_weights = options.weighted or options.min_weight is not None or (whole.data != 1).any()
    entries = Entries(rows, whole.indices, whole.data if has_weights else None, whole.shape, canonical=whole)
    return from_entries(entries, options, names)


def from_entries(entries: Entries, options: ReadOptions, names: Names | None = None) -> Edges:
    """Read a matrix. A rectangular one is bipartite, and a square one is directed unless triangular or symmetric."""
    rows, columns, values, (height, width), locate, _ = entries
    require_nodes(max(height, width), "the matrix")
    names = names or (np.arange(height), np.arange(width))
    edges = Edges(Nodes.of(names[0]), rows, columns, values, weights_from="the matrix", locate=locate)
    if options.bipartite or height != width:
        if options.bipartite is False:
            raise InputError(f"A {height} × {width} matrix is not square, so it can only be bipartite.")
        edges.nodes = two_sided(_SIDES, *names)
        edges.sides = _SIDES
        edges.targets = columns + height
    elif not ((upper := rows <= columns).all() or (rows >= columns).all()):
        edges.directed = not _is_symmetric(entries)
        if not edges.directed and not options.directed:
            edges.sources, edges.targets = rows[upper], columns[upper]
            edges.weights = None if values is None else values[upper]
            edges.locate = locate and (lambda edge: locate(np.flatnonzero(upper)[edge]))
    return edges


def _canonical(matrix: Any) -> Any:
    """Return a float64 CSR copy with sorted rows, and neither repeats nor stored zeros."""
    from scipy import sparse

    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"An adjacency matrix is 2-D and real, not {matrix.ndim}-D and {matrix.dtype}.")
    require_nodes(max(matrix.shape), "the matrix")
    count = matrix.nnz if sparse.issparse(matrix) else int(np.count_nonzero(matrix))
    require_room(_PER_ENTRY * count, "Reading the matrix")
    entries = sparse.csr_array(matrix.copy() if sparse.issparse(matrix) else matrix, dtype=np.float64)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    return entries


def _is_symmetric(entries: Entries) -> bool:
    """Tell whether the matrix equals its transpose to float32 rounding."""
    from scipy.sparse import coo_array

    whole = entries.canonical
    if whole is None:
        values = np.ones(len(entries.rows)) if entries.values is None else entries.values
        whole = _canonical(coo_array((values, (entries.rows, entries.columns)), entries.shape))
    mirror = whole.T.tocsr()
    return (
        np.array_equal(whole.indptr, mirror.indptr)
        and np.array_equal(whole.indices, mirror.indices)
        and (entries.values is None or np.allclose(whole.data, mirror.data, rtol=1e-5, atol=0))
    )
