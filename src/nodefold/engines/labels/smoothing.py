"""Probabilities of classes, averaged over the graph, as in Correct and Smooth (Huang et al. 2021)."""

import numpy as np

from nodefold.engines.linalg.sparse import Csr, row_normalised
from nodefold.runtime import blocks, parallel_map

_STEPS = 15
_DAMPING = 0.7
BLOCK_CLASSES = 16


def walk_matrix(adjacency: Csr) -> Csr:
    """Return the transition matrix of a random walk, in which a node without edges stays where it is."""
    from scipy.sparse import diags_array

    stays = diags_array((np.diff(adjacency.indptr) == 0).astype(np.float32))
    return row_normalised((adjacency + stays).tocsr())


def smoothed(walk: Csr, start: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return, for `rows`, the mean of `start` (nodes × classes) over the nodes that walks from there reach.

    A walk takes one step, and each further one with a fixed probability.
    """

    def of_block(columns: slice) -> np.ndarray:
        values = np.ascontiguousarray(start[:, columns])
        restart = (1 - _DAMPING) * values
        for _ in range(_STEPS - 1):
            values = walk @ values
            values *= _DAMPING
            values += restart
        return (walk @ values)[rows]

    return np.hstack(parallel_map(of_block, blocks(start.shape[1], BLOCK_CLASSES)))
