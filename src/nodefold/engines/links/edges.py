"""A graph's edges in the order and the scale that the signals need."""

from typing import NamedTuple

import numpy as np

from nodefold.engines.linalg.sparse import Csr, csr, of_rows, with_values

_WIDEST = 30.0  # No strength is more than this factor from the usual one, so products of them stay finite.


class Edges(NamedTuple):
    """Square matrices without self-loops. Each side's nodes are together, in order of falling in-degree."""

    matrix: Csr  # The edges to predict, with their `strengths`.
    context: Csr | None  # Further edges that are only learned from.
    directed: bool
    weighted: bool  # Whether the strengths of `matrix` differ.
    boundary: int  # The first node of the second side, or 0 if there is only one.
    rows: np.ndarray  # Each node's row in the caller's matrices.

    @property
    def n_nodes(self) -> int:
        return self.matrix.shape[0]

    @property
    def sides(self) -> list[range]:
        """The nodes of each side. A side's links go to the last side if it is the first, and else to the first."""
        return [range(self.boundary), range(self.boundary, self.n_nodes)][not self.boundary :]

    def degrees(self) -> np.ndarray:
        """Return each node's out-degree and in-degree in `matrix`, and then in `context`, as columns."""
        columns = []
        for matrix in [self.matrix] if self.context is None else [self.matrix, self.context]:
            columns += [np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=self.n_nodes)]
        return np.stack(columns, axis=1, dtype=np.int32)

    def pair_keys(self, matrix: Csr) -> np.ndarray:
        """Return an integer for each entry of a matrix, which is the same for both entries of an undirected edge."""
        rows, columns = of_rows(matrix, np.arange(self.n_nodes)), matrix.indices
        if not self.directed:
            rows, columns = np.minimum(rows, columns), np.maximum(rows, columns)
        return rows * self.n_nodes + columns

    def by_degree(self, *others: Csr) -> tuple["Edges", list[Csr]]:
        """Renumber the nodes by their degree in `matrix` alone, here and in some `others`. Ties go by `rows`."""
        is_second = np.arange(self.n_nodes) >= self.boundary
        order = np.lexsort((self.rows, -np.bincount(self.matrix.indices, minlength=self.n_nodes), is_second))
        context = None if self.context is None else _permuted(self.context, order)
        edges = self._replace(matrix=_permuted(self.matrix, order), context=context, rows=self.rows[order])
        return edges, [_permuted(matrix, order) for matrix in others]


def arranged(matrix: Csr, context: Csr | None, directed: bool, sides: np.ndarray) -> Edges:
    """Return the edges of two matrices of weights. `sides` has each row's side, 0 or 1."""
    order = np.argsort(sides, kind="stable")

    def grouped(weights: Csr) -> Csr:
        weights = entries_where(weights, of_rows(weights, np.arange(len(sides))) != weights.indices)
        weights = with_values(weights, strengths(weights.data))
        return _permuted(weights, order) if sides.any() else weights

    matrix = grouped(matrix)
    context = None if context is None else grouped(context)
    boundary = int((sides == 0).sum()) % len(sides)
    return Edges(matrix, context, directed, bool((matrix.data != 1).any()), boundary, order).by_degree()[0]


def _permuted(matrix: Csr, order: np.ndarray) -> Csr:
    """Return ``matrix[order][:, order]``, with sorted rows."""
    rows = matrix[order]
    result = csr(rows.data, np.argsort(order).astype(np.int32)[rows.indices], rows.indptr)
    result.sort_indices()
    return result


def strengths(weights: np.ndarray) -> np.ndarray:
    """Return the square roots of the weights, relative to their geometric mean. Equal weights give ones."""
    if not len(weights) or weights.min() == weights.max():
        return np.ones(len(weights), np.float32)
    logs = np.log(weights) / 2
    return np.exp(np.clip(logs - logs.mean(), -np.log(_WIDEST), np.log(_WIDEST))).astype(np.float32)


def entries_where(matrix: Csr, mask: np.ndarray) -> Csr:
    """Return the matrix with only some of its entries."""
    places = np.flatnonzero(mask)
    return csr(matrix.data[places], matrix.indices[places], np.searchsorted(places, matrix.indptr))


def pattern(matrix: Csr) -> Csr:
    """Return the matrix with a one for each entry."""
    return with_values(matrix, np.ones(matrix.nnz, np.float32))
