"""Vectors for the nodes that a method left at zero although they have edges."""

import numpy as np

from nodefold.linalg import Backend
from nodefold.linalg.sparse import Csr, pick_columns, restricted
from nodefold.methods.components import columns_apart, component_vectors, node_keys
from nodefold.runtime import blocks, kernel, parallel_map

_LENGTH_SAMPLE = 4096


def complete(
    ops: Backend,
    adjacency: Csr,
    components: np.ndarray,
    vectors: np.ndarray,
    seed: int,
    ids: np.ndarray,
) -> np.ndarray:
    """Fill, in place, every zero row of a node with an edge, and return the nodes that got `component_vectors`.

    A node takes the mean of its nearest nodes that have vectors. A component in which none has one gets
    `component_vectors`, at the usual length of the other rows.
    """
    known = nonzero_rows(vectors)
    missing = ~known & (np.diff(adjacency.indptr) > 0)
    if not missing.any():
        return np.zeros(0, np.int64)
    reached = np.bincount(components, known)[components] > 0
    if len(nodes := np.flatnonzero(missing & reached)):
        near = np.union1d(nodes, adjacency[nodes].indices)
        spread_to_unreached(pick_columns(adjacency[near], near), local := vectors[near], known[near])
        vectors[nodes] = local[~known[near]]
    if len(nodes := np.flatnonzero(missing & ~reached)):
        share, length = len(nodes) / (len(nodes) + reached.sum()), usual_length(vectors, known)
        columns = columns_apart(vectors.shape[1], len(nodes), share)
        first = vectors.shape[1] - columns
        # If it is the whole graph, it cannot fill more columns than its rank.
        if share == 1 and np.ptp(components[nodes]) == 0:
            columns, first = min(columns, len(nodes)), 0
        edges, keys = restricted(adjacency, nodes), node_keys(ids, nodes)
        fill = component_vectors(ops, edges, components[nodes], keys, columns, seed)
        ops.write(ops.map_rows(lambda xp, block: block * length, fill), vectors, nodes, first)
    return nodes


def nonzero_rows(vectors: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that are not all zero."""
    if not isinstance(vectors, np.ndarray):  # They are on a cluster.
        return vectors.nonzero.copy()
    mask = vectors[:, 0] != 0
    doubtful = np.flatnonzero(~mask)
    for part in blocks(len(doubtful), 2**14):
        mask[doubtful[part]] = vectors[doubtful[part]].any(axis=1)
    return mask


def usual_length(vectors: np.ndarray, known: np.ndarray) -> float:
    """Return the median length of the `known` rows."""
    rows = np.flatnonzero(known)
    sample = vectors[rows[:: len(rows) // _LENGTH_SAMPLE + 1]]
    return float(np.median(np.linalg.norm(sample, axis=1))) if len(rows) else 1.0


def spread_to_unreached(adjacency: Csr, vectors: np.ndarray, known: np.ndarray) -> None:
    """Give each node not `known` the weighted mean of its neighbours one hop nearer to a known one."""
    matrix = (adjacency.indptr.astype(np.int64), adjacency.indices, adjacency.data)
    hops, order = search_from(adjacency, known)
    # Rings of nodes depend on one another, so only a ring's own rows can be shared among threads.
    starts = np.flatnonzero(np.diff(hops[order], prepend=0, append=-1))
    for ring in np.split(order, starts[1:-1]):
        tasks = [ring[part] for part in blocks(len(ring), 2**12)]
        parallel_map(lambda nodes: _average_nearer(matrix, hops, nodes, vectors), tasks)


def search_from(adjacency: Csr, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's hops from the mask `sources` (−1 if none leads there), and the others in that order."""
    hops = np.where(sources, 0, -1).astype(np.int32)
    return hops, _by_hops(adjacency.indptr.astype(np.int64), adjacency.indices, hops)


@kernel
def _by_hops(indptr: np.ndarray, indices: np.ndarray, hops: np.ndarray) -> np.ndarray:
    queue, end = np.empty(len(hops), np.int32), 0
    for node in range(len(hops)):
        if hops[node] == 0:
            queue[end] = node
            end += 1
    sources, position = end, 0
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
        total, row = 0.0, vectors[node]
        for edge in range(indptr[node], indptr[node + 1]):
            if hops[indices[edge]] == hops[node] - 1:
                total += weights[edge]
                nearer = vectors[indices[edge]]
                for column in range(len(row)):
                    row[column] += weights[edge] * nearer[column]
        for column in range(len(row)):
            row[column] /= np.float32(total)
