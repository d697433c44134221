"""Choosing landmarks."""

import numpy as np

from nodefold.engines.linalg.sparse import Csr, row_sums
from nodefold.runtime import kernel


def choose_landmarks(adjacency: Csr, candidates: np.ndarray, count: int, rule: str, seed: int) -> np.ndarray:
    """Return `count` of the nodes in the mask `candidates`, ascending.

    They are those of top degree, or for "dominating" those of top degree that are not next to one taken.
    If these run out, top degree gives the rest. The seed breaks ties.
    """
    nodes = np.flatnonzero(candidates)
    degrees = row_sums(adjacency)[nodes]
    if rule == "degree" and 0 < count < len(nodes):
        high = degrees >= np.partition(degrees, -count)[-count]
        nodes, degrees = nodes[high], degrees[high]
    order = nodes[np.lexsort((np.random.default_rng(seed).random(len(nodes)), -degrees))]
    if rule == "dominating":
        taken = _undominated(adjacency.indptr.astype(np.int64), adjacency.indices, order)
        order = np.concatenate([order[taken], order[~taken]])
    return np.sort(order[:count])


@kernel
def _undominated(indptr: np.ndarray, indices: np.ndarray, order: np.ndarray) -> np.ndarray:
    taken, dominated = np.zeros(len(order), np.bool_), np.zeros(len(indptr), np.bool_)
    for place in range(len(order)):
        if not dominated[order[place]]:
            taken[place] = True
            for edge in range(indptr[order[place]], indptr[order[place] + 1]):
                dominated[indices[edge]] = True
    return taken
