"""Dividing a graph into Voronoi cells around random centres."""

import numpy as np

from nodefold.engines.graphs.hops import search_from
from nodefold.engines.linalg.sparse import Csr, row_runs
from nodefold.runtime import kernel, parallel_map
from nodefold.runtime.random import fraction, random_bits, stream


def grow_cells(
    adjacency: Csr,
    degrees: np.ndarray,
    components: np.ndarray,
    count: int,
    seed: int,
    keys: np.ndarray | None = None,
) -> np.ndarray:
    """Return each node's cell, numbered from 0.

    Centres are drawn in proportion to degree, at least one in each component. Every other node joins the
    cell of a neighbour one hop nearer to a centre, the strongest if they differ. If the matrix was `reordered`,
    `keys` is that order, and the cells are those that it had before.
    """
    keys = np.arange(len(degrees)) if keys is None else keys
    waits = np.random.default_rng(stream(seed, 40)).exponential(size=len(degrees))[keys] / degrees
    earliest = np.full(components.max() + 1, np.inf)
    np.minimum.at(earliest, components, waits)
    waits[waits == earliest[components]] = 0
    centres = np.argpartition(waits, count - 1)[:count]
    cells = np.full(len(degrees), -1, np.int32)
    cells[centres[np.argsort(keys[centres])]] = np.arange(count)
    hops, order = search_from(adjacency, cells >= 0, symmetric=True)
    indptr = adjacency.indptr.astype(np.int64)
    lengths = np.zeros(len(indptr), np.int64)
    lengths[1:][keys] = np.diff(indptr)
    first_edges = np.cumsum(lengths)[keys]
    matrix, key = (indptr, adjacency.indices, adjacency.data), stream(seed, 41)
    nearer = np.arange(len(degrees), dtype=np.int32)
    parallel_map(lambda run: _choose_nearer(matrix, hops, first_edges, key, nearer, *run), row_runs(indptr))
    _join(order, nearer, cells)
    return cells


@kernel
def _choose_nearer(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    hops: np.ndarray,
    first_edges: np.ndarray,
    key: int,
    nearer: np.ndarray,
    start: int,
    stop: int,
) -> None:
    indptr, indices, weights = matrix
    for node in range(start, stop):
        if hops[node] <= 0:
            continue
        strongest, chosen = 0.0, node
        for edge in range(indptr[node], indptr[node + 1]):
            other = indices[np.uint64(edge)]
            tie_breaker = 1 + 0.01 * fraction(random_bits(key, first_edges[node] + edge - indptr[node]))
            strength = weights[np.uint64(edge)] * tie_breaker * (hops[np.uint32(other)] == hops[node] - 1)
            chosen = other if strength > strongest else chosen
            strongest = max(strongest, strength)
        nearer[node] = chosen


@kernel
def _join(order: np.ndarray, nearer: np.ndarray, cells: np.ndarray) -> None:
    for node in order:
        cells[node] = cells[nearer[node]]
