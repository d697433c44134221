"""Breadth-first search from many nodes at once, and carrying vectors outward along it."""

from functools import partial

import numpy as np

from nodefold.engines.linalg.sparse import Csr, row_runs
from nodefold.runtime import blocks, kernel, parallel_map

_WIDE_LEVEL = 16  # A level that has more than one in this many nodes is worth a pass over all of them.


def spread_to_unreached(adjacency: Csr, vectors: np.ndarray, known: np.ndarray) -> None:
    """Give each node not `known` the weighted mean of its neighbours one hop nearer to a known one."""
    matrix = (adjacency.indptr.astype(np.int64), adjacency.indices, adjacency.data)
    hops, order = search_from(adjacency, known)
    # Each level of the search depends on the one before, so threads share only the nodes of one level.
    starts = np.flatnonzero(np.diff(hops[order], prepend=0, append=-1))
    for level in np.split(order, starts[1:-1]):
        tasks = [level[part] for part in blocks(len(level), 2**12)]
        parallel_map(lambda nodes: _average_nearer(matrix, hops, nodes, vectors), tasks)


def search_from(
    adjacency: Csr, sources: np.ndarray, *, symmetric: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's hops from the mask `sources` (−1 if none leads there), and the others in that order.

    If the matrix is `symmetric`, the nodes not yet reached look for a wide level among their own neighbours. They
    can do that on all threads, and each stops at its first find.
    """
    n = len(sources)
    indptr, indices = adjacency.indptr.astype(np.int64), adjacency.indices
    hops = np.where(sources, np.int32(0), np.int32(-1))
    queue = np.empty(n, np.int32)
    start, end = 0, (first := int(np.count_nonzero(sources)))
    queue[:end] = np.flatnonzero(sources)
    widest = n // _WIDE_LEVEL if symmetric else n
    while start < end:
        if end - start <= widest:
            start, end = _expand(indptr, indices, hops, queue, start, end, widest)
            continue
        level = int(hops[queue[start]])
        parallel_map(partial(_look_for, indptr, indices, hops, level), row_runs(indptr))
        found = np.flatnonzero(hops > level)
        start, end = end, end + len(found)
        queue[start:end] = found
    return hops, queue[first:end]


@kernel
def _expand(
    indptr: np.ndarray,
    indices: np.ndarray,
    hops: np.ndarray,
    queue: np.ndarray,
    start: int,
    end: int,
    widest: int,
) -> tuple[int, int]:
    """Search on from the level `queue[start:end]`, and return the first level that is empty or too wide."""
    while 0 < end - start <= widest:
        level, start = queue[start:end], end
        for node in level:
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                if hops[neighbour] < 0:
                    hops[neighbour] = hops[node] + 1
                    queue[end] = neighbour
                    end += 1
    return start, end


@kernel
def _look_for(
    indptr: np.ndarray, indices: np.ndarray, hops: np.ndarray, level: int, run: tuple[int, int]
) -> None:
    for node in range(run[0], run[1]):
        if hops[node] < 0:
            for edge in range(indptr[node], indptr[node + 1]):
                if hops[indices[edge]] == level:
                    hops[node] = level + 1
                    break


@kernel
def _average_nearer(
    matrix: tuple[np.ndarray, np.ndarray, np.ndarray],
    hops: np.ndarray,
    nodes: np.ndarray,
    vectors: np.ndarray,
) -> None:
    indptr, indices, weights = matrix
    for node in nodes:
        total = 0.0
        row = vectors[node]
        for edge in range(indptr[node], indptr[node + 1]):
            if hops[indices[edge]] == hops[node] - 1:
                total += weights[edge]
                nearer = vectors[indices[edge]]
                for column in range(len(row)):
                    row[column] += weights[edge] * nearer[column]
        for column in range(len(row)):
            row[column] /= np.float32(total)
