"""The classic scores of a pair of nodes, which need no vectors. They ignore direction, weights and self-loops."""

import numpy as np

from nodefold.data.graph import Graph
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.limits import require_room

HEURISTICS = ("common_neighbours", "jaccard", "adamic_adar", "preferential_attachment")

_BLOCK_PAIRS = 4096
_PER_PAIR = 120  # Bytes of the scores, and of ranking them.
# A row this many times longer than the other is searched instead of scanned.
_SEARCH_RATIO = 16


def heuristic_scores(graph: Graph, pairs: np.ndarray) -> dict[str, np.ndarray]:
    """Return each heuristic's score of each pair of rows. A pair's work follows its smaller degree."""
    graph = graph.undirected()
    require_room(_PER_PAIR * len(pairs), "Scoring the pairs")
    degrees = np.diff(graph.indptr)
    degrees[graph.indices[graph.loop_positions]] -= 1
    node_weights = 1 / np.log(np.maximum(degrees, 2))
    common, adamic_adar = np.zeros((2, len(pairs)))

    def score(block: slice) -> None:
        _shared_neighbours(
            graph.indptr, graph.indices, node_weights, pairs[block], common[block], adamic_adar[block]
        )

    parallel_map(score, blocks(len(pairs), _BLOCK_PAIRS))
    first, second = degrees[pairs].T.astype(np.float64)
    jaccard = common / np.maximum(first + second - common, 1)
    # Rounding keeps the order of a sum's terms from breaking ties.
    return dict(zip(HEURISTICS, (common, jaccard, adamic_adar.round(10), first * second), strict=True))


@kernel
def _shared_neighbours(
    indptr: np.ndarray,
    indices: np.ndarray,
    node_weights: np.ndarray,
    pairs: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
) -> None:
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        short, long = indices[indptr[first] : indptr[first + 1]], indices[indptr[second] : indptr[second + 1]]
        if len(short) > len(long):
            short, long = long, short
        search = len(long) > _SEARCH_RATIO * len(short)
        at = 0
        for node in short:
            stop = len(long)
            while search and at < stop:
                middle = (at + stop) // 2
                at, stop = (middle + 1, stop) if long[middle] < node else (at, middle)
            while at < len(long) and long[at] < node:
                at += 1
            if at < len(long) and long[at] == node and node != first and node != second:
                counts[pair] += 1
                sums[pair] += node_weights[node]
