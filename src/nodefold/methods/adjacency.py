"""The adjacency matrix as the methods see it."""

import numpy as np

from nodefold.graph import Graph, component_labels
from nodefold.linalg.sparse import Csr, csr

_WEAKEST = 1e-15  # Relative to the mean. Products of two such weights still fit in float32.


def unit_weights(graph: Graph) -> np.ndarray:
    """Return the float32 weights divided by their mean, so that their unit does not matter."""
    if graph.weights is None or not len(graph.weights):
        return np.ones(len(graph.indices), np.float32)
    weights = graph.weights / graph.weights.max()  # First, so that the sum cannot overflow.
    weights /= weights.mean()
    return np.maximum(weights, _WEAKEST, out=weights).astype(np.float32)


def adjacency_matrix(graph: Graph) -> Csr:
    """Return A with weights of mean 1 and no self-loops."""
    weights, indices, indptr = unit_weights(graph), graph.indices, graph.indptr
    loops = graph.loop_positions
    if len(loops):
        weights, indices = np.delete(weights, loops), np.delete(indices, loops)
        indptr = indptr - np.searchsorted(loops, indptr)
    return csr(weights, indices, indptr)


def components_of(adjacency: Csr) -> np.ndarray:
    """Return each row's component, numbered from 0."""
    return component_labels(adjacency.indptr.astype(np.int64), adjacency.indices)
