"""Hard communities of high modularity, for the methods that start from a partition."""

import numpy as np

from nodefold.engines.linalg.sparse import Csr, csr, of_rows, row_sums
from nodefold.runtime.limits import require_room
from nodefold.runtime.pool import interruptibly
from nodefold.runtime.random import stream

_RESOLUTIONS = [1.5**step for step in range(12)]  # A higher one gives more communities.
_PER_ENTRY, _PER_NODE = 76, 600  # Bytes, as measured.


def leiden(adjacency: Csr, seed: int, resolution: float = 1.0) -> np.ndarray:
    """Return each node's community in a symmetric matrix, numbered from 0 by falling size.

    This is Louvain with Leiden's refinement, so every community is connected. An isolated node is alone.
    """
    from graspologic_native import leiden_csr

    labels = np.arange(n := adjacency.shape[0])
    if adjacency.nnz:
        require_room(_PER_ENTRY * adjacency.nnz + _PER_NODE * n, "Finding communities")
        arrays = zip((adjacency.indptr, adjacency.indices, adjacency.data), ("i8", "i4", "f8"), strict=True)
        matrix = [np.ascontiguousarray(*typed) for typed in arrays]
        _, found = interruptibly(lambda: leiden_csr(*matrix, n, resolution=resolution, seed=stream(seed, 7)))
        labels += n
        labels[list(found)] = list(found.values())
    return by_falling_size(labels)


def partition_into(adjacency: Csr, count: int, seed: int) -> np.ndarray:
    """Return `count` communities, or as many as the graph will split into."""
    for resolution in _RESOLUTIONS:
        if (labels := leiden(adjacency, seed, resolution)).max() + 1 >= count:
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
    _, first, groups, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[groups]


def modularity(adjacency: Csr, labels: np.ndarray) -> float:
    """Return the share of the weight that is inside communities, less the share expected from the degrees."""
    degrees = row_sums(adjacency)
    if not (volume := degrees.sum()):
        return 0.0
    inside = adjacency.data[of_rows(adjacency, labels) == labels[adjacency.indices]].sum(dtype=np.float64)
    shares = np.bincount(labels - labels.min(), degrees) / volume
    return float(inside / volume - shares @ shares)
