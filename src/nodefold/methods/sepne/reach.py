"""Which nodes the landmarks reach, and the way from any other node to those."""

import numpy as np

from nodefold.engines.graphs.hops import search_from
from nodefold.engines.linalg.sparse import Csr
from nodefold.methods.sepne.kept import Kept


class Reach:
    """A node is reached within `radius` hops of one of the `sources`: the `landmarks` that have a vector."""

    def __init__(self, adjacency: Csr, landmarks: np.ndarray, sources: np.ndarray, radius: int) -> None:
        self._adjacency = adjacency
        is_source = np.zeros(adjacency.shape[0], bool)
        is_source[sources] = True
        self._hops = search_from(adjacency, is_source)[0]
        self.apart = self._hops < 0  # In a component without a source.
        self.reached = ~self.apart & (self._hops <= radius)
        self.reached[landmarks] = is_source[landmarks]

    def ways(self, rows: np.ndarray, kept: Kept) -> tuple[np.ndarray, list[tuple[np.ndarray, Csr]]]:
        """Return the nodes to solve for, and ring by ring outward the others with their edges to nearer nodes.

        No way goes on through a node that is `kept`.
        """
        waiting: dict[int, list[np.ndarray]] = {}
        reached, rings = [], []

        def add(nodes: np.ndarray) -> None:
            reached.append(nodes[self.reached[nodes]])
            far = nodes[~self.reached[nodes]]
            far = far[np.argsort(self._hops[far], kind="stable")]
            distances, firsts = np.unique(self._hops[far], return_index=True)
            for distance, ring in zip(distances.tolist(), np.split(far, firsts[1:]), strict=False):
                waiting.setdefault(distance, []).append(ring)

        add(rows)
        for distance in range(max(waiting, default=0), 0, -1):
            if distance in waiting:
                ring = np.unique(np.concatenate(waiting.pop(distance)))
                nearer = self._adjacency[ring]
                nearer.data[self._hops[nearer.indices] != distance - 1] = 0
                nearer.eliminate_zeros()
                rings.append((ring, nearer))
                add(kept.lacking(nearer.indices))
        return np.unique(np.concatenate(reached)), rings[::-1]
