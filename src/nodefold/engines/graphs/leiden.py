"""Hard communities of high modularity, for the methods that start from a partition."""

from functools import partial, reduce

import numpy as np

from nodefold.engines.graphs.leiden_steps import Arrays, aggregate, move_nodes, refine, renumber
from nodefold.engines.linalg.sparse import Csr, csr, of_rows, row_sums
from nodefold.runtime.limits import require_room
from nodefold.runtime.pool import interruptibly
from nodefold.runtime.random import stream

_RESOLUTIONS = [1.5**step for step in range(12)]  # A higher one gives more communities.
_PER_ENTRY, _PER_NODE = 32, 120  # Bytes, for the graphs of two levels and their working arrays.
_RUNS = 2**12  # Nodes are visited in this many shuffled runs, since single ones would each miss the cache.
_LEAST_GAIN = 1e-4  # An iteration that adds less modularity is the last.


def leiden(adjacency: Csr, seed: int, resolution: float = 1.0, iterations: int = 2) -> np.ndarray:
    """Return each node's community in a symmetric, non-negative matrix, numbered from 0 by falling size.

    This is Louvain with Leiden's refinement, so every community is connected. An isolated node is alone.
    Each of up to `iterations` starts from the communities of the last, and can only raise their modularity.
    """
    labels = np.arange(n := adjacency.shape[0], dtype=np.int32)
    require_room(_PER_ENTRY * adjacency.nnz + _PER_NODE * n, "Finding communities")
    graph, volumes = _without_loops(adjacency), row_sums(adjacency)
    random = np.random.default_rng(stream(seed, 7))
    for _ in range(iterations if len(graph[1]) else 0):
        labels, gain = interruptibly(partial(_iteration, graph, volumes, resolution, labels, random))
        if gain < _LEAST_GAIN:
            break
    return by_falling_size(labels)


def _iteration(
    graph: Arrays, volumes: np.ndarray, resolution: float, labels: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Move nodes, then parts of communities, then parts of those. Return the labels and the modularity gained."""
    total = volumes.sum()
    gain = 0.0
    levels = []
    while True:
        gain += move_nodes(graph, volumes, resolution / total, _shuffled(len(labels), random), labels)
        parts, size = refine(graph, volumes, resolution / total, _shuffled(len(labels), random), labels)
        levels.append(parts)
        if size == len(labels):  # No two nodes gain by being together, so each is a community.
            return reduce(np.take, levels[::-1]), 2 * gain / total
        graph, volumes = aggregate(graph, parts, size), np.bincount(parts, volumes)
        labels, finer = np.empty(size, np.int32), labels
        labels[parts] = finer
        renumber(labels)


def _shuffled(count: int, random: np.random.Generator) -> np.ndarray:
    """Return the order in which to visit nodes."""
    length = -(-count // _RUNS)
    order = (length * random.permutation(-(-count // length))[:, None] + random.permutation(length)).ravel()
    return order[order < count].astype(np.int32)


def _without_loops(adjacency: Csr) -> Arrays:
    """Return the entries that are neither zero nor on the diagonal, with the types that the kernels take."""
    weights = np.require(adjacency.data, np.float32, ["C", "W"])
    indices = np.require(adjacency.indices, np.int32, ["C", "W"])
    indptr = adjacency.indptr.astype(np.int64)
    rows = of_rows(adjacency, np.arange(adjacency.shape[0], dtype=np.int32))
    if len(idle := np.flatnonzero((rows == indices) | (weights == 0))):
        return indptr - np.searchsorted(idle, indptr), np.delete(indices, idle), np.delete(weights, idle)
    return indptr, indices, weights


def partition_into(adjacency: Csr, count: int, seed: int, iterations: int = 2) -> np.ndarray:
    """Return `count` communities, or as many as the graph will split into."""
    for resolution in _RESOLUTIONS:
        if (labels := leiden(adjacency, seed, resolution, iterations)).max() + 1 >= count:
            break
    return merged_down(adjacency, labels, count)


def merged_down(adjacency: Csr, labels: np.ndarray, count: int) -> np.ndarray:
    """Keep the first `count` communities. Each other joins the one with which modularity is highest."""
    if (found := labels.max() + 1) <= count:
        return labels
    links = _links(adjacency, labels)
    volumes = row_sums(links)
    merged_into = np.arange(found)
    shares = volumes[:count] / volumes.sum()
    for group in range(count, found):
        edges = slice(*links.indptr[group : group + 2])
        linked = np.bincount(merged_into[links.indices[edges]], links.data[edges], count)[:count]
        merged_into[group] = np.argmax(linked - volumes[group] * shares)
        shares[merged_into[group]] += volumes[group] / volumes.sum()
    return merged_into[labels]


def merged_in_pairs(adjacency: Csr, labels: np.ndarray, count: int) -> np.ndarray:
    """Join the pair that adds most to modularity until `count` are left. It holds a dense table of pairs."""
    labels = by_falling_size(labels)
    gains = _links(adjacency, labels).toarray()
    gains -= np.outer(gains.sum(axis=1), gains.sum(axis=1)) / gains.sum()
    np.fill_diagonal(gains, -np.inf)
    merged_into = np.arange(len(gains))
    for _ in range(len(gains) - count):
        kept, gone = divmod(gains.argmax(), len(gains))
        gains[kept] = gains[:, kept] = gains[kept] + gains[gone]
        gains[gone] = gains[:, gone] = -np.inf
        merged_into[merged_into == gone] = kept
    return by_falling_size(merged_into[labels])


def _links(adjacency: Csr, labels: np.ndarray) -> Csr:
    """Return the weight between each two communities."""
    members = csr(np.ones(len(labels)), labels, np.arange(len(labels) + 1), labels.max() + 1)
    return (members.T @ adjacency @ members).tocsr()


def by_falling_size(labels: np.ndarray) -> np.ndarray:
    """Renumber groups from 0, the largest first, and the one with the earlier node first among equals."""
    if not len(labels):
        return np.zeros(0, np.int64)
    groups = (labels - labels.min()).astype(np.int32)
    renumber(groups)
    return np.argsort(np.argsort(-np.bincount(groups), kind="stable"))[groups]


def modularity(adjacency: Csr, labels: np.ndarray) -> float:
    """Return the share of the weight that is inside communities, less the share expected from the degrees."""
    degrees = row_sums(adjacency)
    if not (volume := degrees.sum()):
        return 0.0
    shares = np.bincount(labels - labels.min(), degrees) / volume
    return float(weight_inside(adjacency, labels).sum() / volume - shares @ shares)


def weight_inside(adjacency: Csr, labels: np.ndarray) -> np.ndarray:
    """Return the weight of each node's edges to its own community."""
    labels = labels.astype(np.int32)
    is_inside = of_rows(adjacency, labels) == labels.take(adjacency.indices)
    return row_sums(csr(adjacency.data * is_inside, adjacency.indices, adjacency.indptr))
