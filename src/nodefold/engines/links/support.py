"""The neighbours of a query that speak most for each of its picks."""

import numpy as np

from nodefold.engines.links.signals import Queries, Signals
from nodefold.runtime import blocks, inline, kernel, parallel_map

_MOST_NEIGHBOURS = 1024  # Of a hub, only the least popular neighbours are tried for longer paths.
_MOST_SHARED = 256  # Two longer rows are compared on an evenly spaced sample.
_DIRECT = 1e9  # A neighbour that has an edge to the pick outranks any that has not.


def supporters(signals: Signals, queries: Queries, picks: np.ndarray, count: int) -> np.ndarray:
    """Return `count` of each query's neighbours for each of its picks, strongest first, padded with −1.

    Those with an edge to the pick come first, the least popular leading, as in resource allocation. The others
    are ordered by the neighbours that they share with the pick: for a user, its items that are most like the pick.
    """
    rows = signals.incoming
    sizes = signals.degrees[:, 0]
    found = np.full((*picks.shape, count), -1)

    def explain(block: slice) -> None:
        nodes, neighbours = queries.part(block)
        _support(rows, sizes, tuple(neighbours), nodes, picks[block], found[block])

    parallel_map(explain, blocks(len(picks), 16))
    return found


@kernel
def _support(
    incoming: tuple,
    sizes: np.ndarray,
    neighbours: tuple,
    queries: np.ndarray,
    picks: np.ndarray,
    found: np.ndarray,
) -> None:
    starts, sources, strengths = incoming
    for number, query in enumerate(queries):
        own = neighbours[1][neighbours[0][number] : neighbours[0][number + 1]]
        shares = np.empty(len(own))
        for place, pick in enumerate(picks[number]):
            if pick < 0:
                break
            for turn, node in enumerate(own):
                edge = _position(starts, sources, node, query)
                strength = strengths[edge] if edge >= 0 else 1.0
                direct = _position(starts, sources, pick, node)
                if direct >= 0:
                    shares[turn] = _DIRECT * strength * strengths[direct] / sizes[node]
                elif turn >= len(own) - _MOST_NEIGHBOURS:
                    shares[turn] = strength * _overlap(starts, sources, sizes, node, pick)
                else:
                    shares[turn] = 0
            for rank in range(min(found.shape[2], len(own))):
                best = np.argmax(shares)
                if shares[best] > 0:
                    found[number, place, rank] = own[best]
                    shares[best] = 0


@inline
def _overlap(starts: np.ndarray, sources: np.ndarray, sizes: np.ndarray, node: int, pick: int) -> float:
    """Return Σ 1/d over the nodes that link to both, divided by the root of the first one's in-degree."""
    degree = starts[node + 1] - starts[node]
    shorter, longer = (node, pick) if degree < starts[pick + 1] - starts[pick] else (pick, node)
    stride = 1 + (starts[shorter + 1] - starts[shorter]) // _MOST_SHARED
    total = 0.0
    for entry in range(starts[shorter], starts[shorter + 1], stride):
        if _position(starts, sources, longer, sources[entry]) >= 0:
            total += stride / sizes[sources[entry]]
    return total / np.sqrt(max(degree, 1))


@inline
def _position(starts: np.ndarray, sources: np.ndarray, row: int, node: int) -> int:
    """Return the entry of a node in a sorted row, or −1."""
    entry = starts[row] + np.searchsorted(sources[starts[row] : starts[row + 1]], node)
    return entry if entry < starts[row + 1] and sources[entry] == node else -1
