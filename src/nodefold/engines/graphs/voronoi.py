"""Dividing a graph into Voronoi cells around random centres."""

import numpy as np

from nodefold.engines.graphs.hops import search_from
from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime import kernel
from nodefold.runtime.random import fraction, random_bits, stream


def grow_cells(
    adjacency: Csr, degrees: np.ndarray, components: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """Return each node's cell, numbered from 0.

    Centres are drawn in proportion to degree, at least one in each component. Every other node joins the
    cell of a neighbour one hop nearer to a centre, the strongest if they differ.
    """
    waits = np.random.default_rng(stream(seed, 40)).exponential(size=len(degrees)) / degrees
    earliest = np.full(components.max() + 1, np.inf)
    np.minimum.at(earliest, components, waits)
    waits[waits == earliest[components]] = 0
    centres = np.sort(np.argpartition(waits, count - 1)[:count])
    cells = np.full(len(degrees), -1, np.int32)
    cells[centres] = np.arange(count)
    hops, order = search_from(adjacency, cells >= 0)
    matrix = (adjacency.indptr.astype(np.int64), adjacency.indices, adjacency.data)
    _join_nearer(matrix, hops, order, cells, stream(seed, 41))
    return cells


@kernel
def _join_nearer(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    hops: np.ndarray,
    order: np.ndarray,
    cells: np.ndarray,
    key: int,
) -> None:
    indptr, indices, weights = matrix
    for node in order:
        strongest = 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            if hops[indices[edge]] == hops[node] - 1:
                tie_breaker = 1 + 0.01 * fraction(random_bits(key, edge))
                strength = weights[edge] * tie_breaker
                if strength > strongest:
                    strongest, cells[node] = strength, cells[indices[edge]]
