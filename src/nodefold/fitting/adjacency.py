"""The adjacency matrix as the methods see it."""

from typing import NamedTuple

import numpy as np

from nodefold.data.graph import Graph, component_labels
from nodefold.data.nodes import Nodes
from nodefold.engines.linalg.sparse import Csr, csr, row_sums, with_values
from nodefold.runtime import kernel

_WEAKEST = 1e-15  # Relative to the mean. Products of two such weights still fit in float32.


class LevelLimits(NamedTuple):
    """How many times heavier or lighter than usual a part of the graph may be."""

    kept: float  # Up to this factor, weights stay as they are.
    outlier: float  # A part that is far beyond it is brought to this factor.


# Most methods divide the weights by the degrees. One that factorises the weights themselves is more easily swayed.
FOR_NORMALISED, FOR_RAW_WEIGHTS = LevelLimits(8.0, 8.0), LevelLimits(3.0, 1.0)


def unit_weights(graph: Graph) -> np.ndarray:
    """Return the float32 weights divided by their mean, so that their unit does not matter."""
    if graph.weights is None or not len(graph.weights):
        return np.ones(len(graph.indices), np.float32)
    weights = graph.weights / graph.weights.max()  # First, so that the sum cannot overflow.
    weights /= weights.mean()
    return np.maximum(weights, _WEAKEST, out=weights).astype(np.float32)


def adjacency_matrix(graph: Graph) -> Csr:
    """Return A with weights of mean 1 and no self-loops."""
    weights = unit_weights(graph)
    indices = graph.indices
    indptr = graph.indptr
    loops = graph.loop_positions
    if len(loops):
        weights, indices = np.delete(weights, loops), np.delete(indices, loops)
        indptr = indptr - np.searchsorted(loops, indptr)
    return csr(weights, indices, indptr)


def graph_of(adjacency: Csr, like: Graph) -> Graph:
    """Return a matrix as a graph of numbered nodes, which has weights and direction if `like` has them."""
    nodes = Nodes(np.arange(adjacency.shape[0]))
    indices = adjacency.indices.astype(np.int32, copy=False)
    weights = None if like.weights is None else adjacency.data.astype(np.float64, copy=False)
    return Graph(nodes, adjacency.indptr.astype(np.int64), indices, weights, like.directed)


def moderated(adjacency: Csr, limits: LevelLimits = FOR_NORMALISED) -> Csr:
    """Return the matrix with weights of mean 1, and no part of the graph far heavier or lighter than the rest.

    Without this, one huge weight would set the scale of the whole graph and take all of its leading singular
    vectors. A node's level is the mean weight of its edges. An edge is rescaled only if the levels of both its
    ends are beyond the `limits`, on the same side of the median level, and by the factor that the nearer end
    needs. So a node's heaviest edge stays its heaviest, and ordinary weights keep their ratios.
    """
    if not adjacency.nnz:
        return adjacency
    weights = adjacency.data.astype(np.float64)
    indptr = adjacency.indptr.astype(np.int64)
    n = adjacency.shape[0]
    # Edges in both directions count, so that a directed graph's sinks have a level too.
    counts = np.diff(indptr) + np.bincount(adjacency.indices, minlength=n)
    levels = (row_sums(adjacency) + np.bincount(adjacency.indices, weights, n)) / np.maximum(counts, 1)
    _moderate(indptr, adjacency.indices, levels / np.median(levels[counts > 0]), *limits, weights)
    return with_values(adjacency, weights / weights.mean())


@kernel
def _moderate(
    indptr: np.ndarray,
    indices: np.ndarray,
    levels: np.ndarray,
    kept: float,
    outlier: float,
    weights: np.ndarray,
) -> None:
    for node in range(len(levels)):
        for entry in range(indptr[node], indptr[node + 1]):
            ends = levels[node], levels[indices[entry]]
            heavy, light = min(ends), 1 / max(ends)
            # The level aimed at falls smoothly from `kept` to `outlier`.
            if heavy > kept:
                weights[entry] *= max(outlier, kept**2 / heavy) / heavy
            elif light > kept:
                weights[entry] /= max(outlier, kept**2 / light) / light


def components_of(adjacency: Csr) -> np.ndarray:
    """Return each row's component, numbered from 0."""
    return component_labels(adjacency.indptr.astype(np.int64), adjacency.indices)
