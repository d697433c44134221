"""Vectors for the nodes that a method left at zero although they have edges."""

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.engines.graphs.hops import spread_to_unreached
from nodefold.engines.linalg import Backend
from nodefold.engines.linalg.sparse import Csr, pick_columns, restricted
from nodefold.fitting.components import columns_apart, component_vectors, node_keys
from nodefold.runtime import blocks, log

_LENGTH_SAMPLE = 4096


def complete(
    ops: Backend, adjacency: Csr, components: np.ndarray, vectors: np.ndarray, seed: int, names: Nodes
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
        share = len(nodes) / (len(nodes) + reached.sum())
        length = usual_length(vectors, known)
        columns = columns_apart(vectors.shape[1], len(nodes), share)
        first = vectors.shape[1] - columns
        # If it is the whole graph, it cannot fill more columns than its rank.
        if share == 1 and np.ptp(components[nodes]) == 0:
            columns, first = min(columns, len(nodes)), 0
        edges = restricted(adjacency, nodes)
        keys = node_keys(names.take(nodes))
        fill = component_vectors(ops, edges, components[nodes], keys, columns, seed)
        ops.write(ops.map_rows(lambda xp, block: block * length, fill), vectors, nodes, first)
    return nodes


def notice_rank(vectors: np.ndarray) -> None:
    """Say so if the last columns are zero because the graph had nothing to put in them."""
    if not isinstance(vectors, np.ndarray) or vectors[:, -1].any():
        return
    if len(used := np.flatnonzero(vectors.any(axis=0))):
        log.warning(
            f"The vectors have rank {used[-1] + 1}, so the rest of the {vectors.shape[1]} dimensions are zero."
        )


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
