"""Random vectors that are alike for nodes near each other, at a cost linear in the edges."""

from typing import Any

import numpy as np

from nodefold.engines.linalg import Backend, Operator, Tall
from nodefold.engines.linalg.filters import power_series
from nodefold.engines.linalg.sparse import Csr, csr, row_sums

# The constant term sets the nodes of a clique, which have the same neighbours, slightly apart.
_NEAR_SERIES = power_series([1e-6, 0, 0.5, 0.5])
_FAR_SERIES = power_series([0] * 6 + [1])
_ROUNDING = 1e-5  # Smoothed noise much weaker than this is rounding error, and is not scaled up.


class SmoothNoise:
    """Noise on the nodes, split into each component's mean and the rest.

    A node's noise is a function of `seed` and its entry in `keys`. Every node must have an edge. The noise is
    drawn again whenever it is needed, so that at most three matrices are alive.
    """

    def __init__(
        self, ops: Backend, adjacency: Csr, components: np.ndarray, keys: np.ndarray, columns: int, seed: int
    ) -> None:
        from scipy.sparse import diags_array

        self._ops = ops
        self._draw = lambda: ops.random(keys, columns, seed)
        # A self-loop as heavy as the node's mean edge keeps the two sides of a bipartite graph together.
        looped = adjacency + diags_array(row_sums(adjacency) / np.diff(adjacency.indptr), dtype=np.float32)
        self._walk = ops.prepare(Operator.walk(looped))
        # Weighted by degree, the mean is the one that smoothing preserves.
        averaging = _averaging(components, row_sums(looped))
        self._collect, self._copy_out = (ops.prepare(Operator(matrix)) for matrix in averaging)

    def component_means(self) -> Tall:
        """Return, for each node, the mean noise of its component."""
        return self._ops.product(self._copy_out, self._ops.product(self._collect, self._draw()))

    def within_components(self) -> Tall:
        """Return the rest of the noise, averaged over walks of 2 or 3 steps and of 8 or 9.

        The two scales weigh the same, and rows have a length of up to 1.
        """
        ops = self._ops
        x = ops.map_rows(lambda xp, mean, drawn: drawn - mean, self.component_means(), self._draw())
        x = ops.filter(self._walk, _NEAR_SERIES, x)
        return ops.map_rows(_mean_direction, x, ops.filter(self._walk, _FAR_SERIES, x))


def _mean_direction(xp: Any, *scales: Any) -> Any:
    if scales[0].shape[1] == 1:  # Only signs would be left.
        return sum(scales)
    floor = _ROUNDING**2 * scales[0].shape[1]
    return sum(x / xp.sqrt(xp.linalg.vecdot(x, x)[:, None] + floor) for x in scales) / len(scales)


def _averaging(components: np.ndarray, weights: np.ndarray) -> tuple[Csr, Csr]:
    """Return a matrix that puts each component's mean in its first row, and one that copies that to the rest."""
    _, first_rows, labels = np.unique(components, return_index=True, return_inverse=True)
    positions = np.arange(len(labels) + 1)
    shares = (weights / np.bincount(labels, weights)[labels]).astype(np.float32)
    first_of_own = first_rows[labels].astype(np.int32)
    return csr(shares, first_of_own, positions).T.tocsr(), csr(np.ones_like(shares), first_of_own, positions)
