"""Asking whether an edge exists, and what it weighs, from inside a kernel."""

from typing import NamedTuple

import numpy as np

from nodefold.runtime import blocks, inline, kernel, parallel_map
from nodefold.runtime.alias import alias_tables
from nodefold.runtime.random import hashed

_SLOTS_PER_EDGE = 3  # Most look-ups miss, and a miss probes until it finds a free slot.
_FREE = -1


class Edges(NamedTuple):
    """CSR arrays, and each row's alias table. Without weights, the last two are empty."""

    indptr: np.ndarray
    indices: np.ndarray
    weights: np.ndarray
    aliases: np.ndarray


def prepare_edges(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray | None) -> Edges:
    """Add alias tables to CSR arrays. `weights` is None or float32."""
    if weights is None:
        return Edges(indptr, indices, np.empty(0, np.float32), np.empty((0, 2), np.uint32))
    return Edges(indptr, indices, weights, alias_tables(weights, indptr))


def neighbour_sets(edges: Edges) -> np.ndarray:
    """Return a hash set of each node's neighbours, laid out like the rows."""
    sets = np.empty(_SLOTS_PER_EDGE * len(edges.indices), np.int32)
    tasks = blocks(len(edges.indptr) - 1, 2**10)
    parallel_map(lambda rows: _fill_sets(edges, sets, rows.start, rows.stop), tasks)
    return sets


@inline
def home_slot(edges: Edges, source: int, target: int) -> int:
    """Return where the search for `target` in `source`'s set begins."""
    first, degree = edges.indptr[source], edges.indptr[source + 1] - edges.indptr[source]
    return _SLOTS_PER_EDGE * first + hashed(target, _SLOTS_PER_EDGE * degree)


@inline
def _slot(edges: Edges, sets: np.ndarray, source: int, target: int) -> int:
    """Return the slot of `source`'s set that holds `target`, or else the free one where it would go."""
    first, end = _SLOTS_PER_EDGE * edges.indptr[source], _SLOTS_PER_EDGE * edges.indptr[source + 1]
    slot = home_slot(edges, source, target)
    while sets[slot] != target and sets[slot] != _FREE:
        slot = slot + 1 if slot + 1 < end else first
    return slot


@kernel
def _fill_sets(edges: Edges, sets: np.ndarray, start: int, stop: int) -> None:
    for slot in range(_SLOTS_PER_EDGE * edges.indptr[start], _SLOTS_PER_EDGE * edges.indptr[stop]):
        sets[slot] = _FREE
    for node in range(start, stop):
        for edge in range(edges.indptr[node], edges.indptr[node + 1]):
            sets[_slot(edges, sets, node, edges.indices[edge])] = edges.indices[edge]


@inline
def has_edge(edges: Edges, sets: np.ndarray, source: int, target: int) -> bool:
    """Tell whether there is an edge from `source`, which has some, to `target`."""
    return sets[_slot(edges, sets, source, target)] == target


@inline
def weight_at(edges: Edges, position: int) -> float:
    return edges.weights[position] if len(edges.weights) else 1.0


@inline
def weight_between(edges: Edges, source: int, target: int) -> float:
    """Return the edge's weight, or 0 if there is none."""
    low, high = edges.indptr[source], edges.indptr[source + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if edges.indices[middle] <= target else (low, middle)
    return weight_at(edges, low) if low < high and edges.indices[low] == target else 0.0
