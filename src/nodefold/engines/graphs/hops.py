"""Breadth-first search from many nodes at once, and carrying vectors outward along it."""

import numpy as np

from nodefold.engines.linalg.sparse import Csr
from nodefold.runtime import blocks, kernel, parallel_map


def spread_to_unreached(adjacency: Csr, vectors: np.ndarray, known: np.ndarray) -> None:
    """Give each node not `known` the weighted mean of its neighbours one hop nearer to a known one."""
    matrix = (adjacency.indptr.astype(np.int64), adjacency.indices, adjacency.data)
    hops, order = search_from(adjacency, known)
    # Each level of the search depends on the one before, so threads share only the nodes of one level.
    starts = np.flatnonzero(np.diff(hops[order], prepend=0, append=-1))
    for level in np.split(order, starts[1:-1]):
        tasks = [level[part] for part in blocks(len(level), 2**12)]
        parallel_map(lambda nodes: _average_nearer(matrix, hops, nodes, vectors), tasks)


def search_from(adjacency: Csr, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's hops from the mask `sources` (−1 if none leads there), and the others in that order."""
    hops = np.where(sources, 0, -1).astype(np.int32)
    return hops, _by_hops(adjacency.indptr.astype(np.int64), adjacency.indices, hops)


@kernel
def _by_hops(indptr: np.ndarray, indices: np.ndarray, hops: np.ndarray) -> np.ndarray:
    queue = np.empty(len(hops), np.int32)
    end = 0
    for node in range(len(hops)):
        if hops[node] == 0:
            queue[end] = node
            end += 1
    sources = end
    position = 0
    while position < end:
        node = queue[position]
        position += 1
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            if hops[neighbour] < 0:
                hops[neighbour] = hops[node] + 1
                queue[end] = neighbour
                end += 1
    return queue[sources:end]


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
