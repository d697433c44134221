"""Measures of edges as they were listed, by which a reading is checked."""

import numpy as np

from nodefold.data.nodes import Nodes
from nodefold.io.edges import Edges
from nodefold.runtime.limits import require_room

_PER_EDGE = 80  # Bytes of sorting the pairs, or of a graph twice the size.
_JOB = "Checking the edges"


def degrees(end: np.ndarray, edges: Edges) -> np.ndarray:
    """Count how often each node is at one end."""
    return np.bincount(end, minlength=len(edges.nodes))


def sorted_pairs(sources: np.ndarray, targets: np.ndarray, size: int) -> np.ndarray:
    """Return the distinct ordered pairs of `size` nodes, each as one number."""
    require_room(_PER_EDGE * len(sources), _JOB)
    pairs = sources.astype(np.int64) * size + targets
    pairs.sort()
    return pairs[np.r_[True, pairs[1:] != pairs[:-1]]]


def has_directed_cycle(edges: Edges) -> bool:
    """Tell whether some edges lead round in a circle, as those of a tree or an ontology never do."""
    from scipy.sparse import coo_array, csgraph

    require_room(_PER_EDGE * len(edges.sources), _JOB)
    size = len(edges.nodes)
    matrix = coo_array((np.ones(len(edges.sources), bool), (edges.sources, edges.targets)), (size, size))
    return bool(csgraph.connected_components(matrix, connection="strong")[0] < size)


def even_cycles_without_sides(edges: Edges) -> tuple[int, int]:
    """Merge the nodes of two sides that have the same key. Count the merges, and the cycles that they close.

    Both counts are 0 if any cycle has an odd length, so that the merged graph is not bipartite.
    """
    from scipy.sparse import coo_array, csgraph

    keys, n_first = edges.nodes.keys, np.count_nonzero(edges.nodes.kinds == 0)
    twins = Nodes(keys[:n_first]).find_exact(Nodes(keys[n_first:]))
    if not (merges := int(np.count_nonzero(twins >= 0))):
        return 0, 0
    size = len(keys)
    sources, targets = (
        edges.sources,
        np.where(twins >= 0, twins, np.arange(n_first, size))[edges.targets - n_first],
    )
    if (sources == targets).any():
        return 0, 0
    require_room(_PER_EDGE * len(sources), _JOB)
    # In the double cover, a node is connected to its copy only by way of an odd cycle.
    ends = np.r_[sources, sources + np.int64(size)], np.r_[targets + size, targets]
    cover = coo_array((np.ones(len(ends[0]), bool), ends), (2 * size, 2 * size))
    groups, labels = csgraph.connected_components(cover, directed=False)
    if (labels[:size] == labels[size:]).any():
        return 0, 0
    # A merge joins two components or closes a cycle. It also leaves one node alone, in the cover twice.
    sides = coo_array((np.ones(len(sources), bool), (sources, edges.targets)), (size, size))
    joined = csgraph.connected_components(sides, directed=False)[0] - (groups // 2 - merges)
    return merges, merges - joined
