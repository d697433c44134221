"""Vectors for the nodes that a method left at zero although they have edges."""

from typing import Any

import numpy as np

from nodefold.linalg import Backend, Tall, chebyshev_series
from nodefold.linalg.rows import unit_block
from nodefold.linalg.sparse import Csr, pick_columns, plus_identity, restricted, row_normalised
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.random import stream

_DIFFUSION_STEPS = 4
_OWN_SHARE = 0.4  # Small, so that two nodes of one component always have a high cosine.
_FEWEST_COLUMNS = 24  # Enough to tell thousands of components apart.
_FEWEST_NODES = 8
_LENGTH_SAMPLE = 4096


def complete(ops: Backend, adjacency: Csr, components: np.ndarray, vectors: np.ndarray, seed: int) -> None:
    """Fill, in place, every zero row of a node with an edge.

    A node takes the mean of its nearest nodes that have vectors. A component in which none has one gets
    its own direction, at the usual length of the other rows.
    """
    known = nonzero_rows(vectors)
    missing = ~known & (np.diff(adjacency.indptr) > 0)
    if not missing.any():
        return
    reached = np.bincount(components, known)[components] > 0
    if len(nodes := np.flatnonzero(missing & reached)):
        near = np.union1d(nodes, adjacency[nodes].indices)
        spread_to_unreached(pick_columns(adjacency[near], near), local := vectors[near], known[near])
        vectors[nodes] = local[~known[near]]
    if len(nodes := np.flatnonzero(missing & ~reached)):
        share, length = len(nodes) / (len(nodes) + reached.sum()), usual_length(vectors, known)
        columns = columns_apart(vectors.shape[1], share)
        first = vectors.shape[1] - columns
        # If it is the whole graph, it cannot fill more columns than its rank.
        if share == 1 and np.ptp(components[nodes]) == 0:
            columns, first = min(columns, len(nodes)), 0
        fill = component_vectors(ops, restricted(adjacency, nodes), components[nodes], columns, seed)
        ops.write(ops.map_rows(lambda xp, block: block * length, fill), vectors, nodes, first)


def in_tiny_components(components: np.ndarray, dimensions: int | None = None) -> np.ndarray:
    """Return a mask of the nodes that are left to `complete` because their components are too small.

    In a graph of several, those are the components of under eight nodes and, if `dimensions` is given, any
    but the largest with less than one dimension's share of the nodes.
    """
    sizes = np.bincount(components)
    linked = sizes[sizes > 1]
    if len(linked) < 2:
        return sizes[components] < 2
    share = min(linked.sum() / dimensions, linked.max()) if dimensions else 0
    return sizes[components] < max(_FEWEST_NODES, share)


def nonzero_rows(vectors: np.ndarray) -> np.ndarray:
    """Return a mask of the rows that are not all zero."""
    if not isinstance(vectors, np.ndarray):  # They are on a cluster.
        return vectors.nonzero.copy()
    mask = vectors[:, 0] != 0
    doubtful = np.flatnonzero(~mask)
    for part in blocks(len(doubtful), 2**14):
        mask[doubtful[part]] = vectors[doubtful[part]].any(axis=1)
    return mask


def columns_apart(dimensions: int, share: float) -> int:
    """Return how many of the last columns, which say least, go to components with this share of the nodes.

    Over all the columns, their vectors would cost a classifier two points on the other nodes.
    """
    return min(dimensions, max(_FEWEST_COLUMNS, round(share * dimensions)))


def component_vectors(ops: Backend, adjacency: Csr, components: np.ndarray, columns: int, seed: int) -> Tall:
    """Return unit rows: a random direction for each component, plus noise diffused along its edges."""
    walk = ops.operator(row_normalised(plus_identity(adjacency)))
    lazy_steps = chebyshev_series(lambda p: p**_DIFFUSION_STEPS, 1e-9).tolist()
    own = ops.filter(walk, lazy_steps, ops.random(len(components), columns, stream(seed, 1)))

    def mix(xp: Any, of_component: Any, of_node: Any) -> Any:
        return unit_block(xp, unit_block(xp, of_component) + _OWN_SHARE * unit_block(xp, of_node))

    return ops.map_rows(mix, ops.random(components, columns, stream(seed, 2)), own)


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
