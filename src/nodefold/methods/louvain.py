"""Hard communities of high modularity, for the methods that start from a partition."""

import numpy as np

from nodefold.linalg.sparse import Csr, of_rows, row_sums
from nodefold.runtime.random import stream


def louvain(adjacency: Csr, seed: int) -> np.ndarray:
    """Return each node's community in a symmetric matrix, numbered from 0 by falling size.

    This is Louvain with Leiden's refinement, so every community is connected. An isolated node is alone.
    """
    from graspologic_native import leiden_csr

    labels = np.arange(n := adjacency.shape[0])
    if adjacency.nnz:
        arrays = zip((adjacency.indptr, adjacency.indices, adjacency.data), ("i8", "i4", "f8"), strict=True)
        _, found = leiden_csr(*(np.ascontiguousarray(*typed) for typed in arrays), n, seed=stream(seed, 7))
        labels += n
        labels[list(found)] = list(found.values())
    return by_falling_size(labels)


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
