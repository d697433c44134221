"""NN-descent's local join (Dong, Charikar and Li, 2011): a node's neighbours are offered to one another."""

import numpy as np

from nodefold.engines.search.heaps import EMPTY, row_of
from nodefold.engines.search.scores import LANES, multiply
from nodefold.engines.search.shared_heaps import SharedHeaps, offer
from nodefold.runtime import blocks, inline, kernel, parallel_map, phase
from nodefold.runtime.buffers import LINE, aligned_zeros
from nodefold.runtime.jit.simd import prefetch
from nodefold.runtime.random import below, random_bits

# The most nodes that are joined around one. Half are its own neighbours, and half have it as theirs.
GROUP = 48

_OWN = GROUP // 2
_BLOCK_ROWS = 2**10
_AHEAD = 4  # Rows between one's prefetch and its use.


def join_neighbours(table: np.ndarray, heaps: SharedHeaps, earlier: np.ndarray, key: int) -> np.ndarray:
    """Score the pairs in each node's group, except those that were in its `earlier` one. Return the groups.

    The nodes are the rows of `table`, and are both queries and candidates. A group is padded with −1.
    """
    groups = np.full((len(earlier), GROUP), -1, np.int32)
    parts = blocks(len(groups), _BLOCK_ROWS)
    parallel_map(lambda part: _add_own(np.sort(heaps.keys[part], axis=1), groups[part]), parts)
    _add_reverse(groups, key)

    def join(part: slice) -> None:
        block, panel = aligned_zeros(GROUP, table.shape[1]), aligned_zeros(table.shape[1], LANES)[None]
        _join(table, heaps, groups[part], earlier[part], (block, panel, aligned_zeros(GROUP, LANES)))
        advance(1)

    with phase("neighbours' neighbours", len(parts)) as advance:
        parallel_map(join, parts)
    return groups


@kernel
def _add_own(ascending: np.ndarray, groups: np.ndarray) -> None:
    for node in range(len(groups)):
        for place in range(min(_OWN, ascending.shape[1])):
            key = ascending[node, -1 - place]
            if key != EMPTY:
                groups[node, place] = row_of(key)


@kernel
def _add_reverse(groups: np.ndarray, key: int) -> None:
    """Add to each group a uniform sample of the other nodes whose groups have its node."""
    seen = np.zeros(len(groups), np.int32)
    for node in range(len(groups)):
        for place in range(_OWN):
            prefetch(groups, groups[min(node + 1, len(groups) - 1), place] * GROUP)
            other = groups[node, place]
            if other < 0:
                break
            is_mutual = False
            for back in range(_OWN):
                is_mutual |= groups[other, back] == node
            if not is_mutual:
                slot = seen[other]
                seen[other] += 1
                if slot >= GROUP - _OWN:
                    slot = below(random_bits(key, node * _OWN + place), seen[other])
                if slot < GROUP - _OWN:
                    groups[other, _OWN + slot] = node


@kernel
def _join(
    table: np.ndarray, heaps: SharedHeaps, groups: np.ndarray, earlier: np.ndarray, buffers: tuple
) -> None:
    block, panel, scores = buffers
    dimensions = table.shape[1]
    members = np.empty(GROUP, np.int32)
    for node in range(len(groups)):
        new, size = _newcomers_first(groups, earlier, node, members)
        for row in range(size if new else 0):
            for column in range(dimensions):
                block[row, column] = table[np.uint32(members[row]), column]
            prefetch(heaps.floors, members[row])
            for line in range(0, heaps.keys.shape[1], LINE // 2):
                prefetch(heaps.keys, members[row] * heaps.keys.shape[1] + line)
            if row + _AHEAD < size:
                for line in range(0, dimensions, LINE):
                    prefetch(table, members[row + _AHEAD] * dimensions + line)
        for first in range(0, new, LANES):  # Each panel of newcomers meets the members from itself on.
            for lane in range(min(LANES, new - first)):
                for column in range(dimensions):
                    panel[0, column, lane] = block[first + lane, column]
            multiply(block[first : -(-size // 4) * 4], panel, scores)
            for row in range(first, size):
                for other in range(first, min(first + LANES, new, row)):
                    score = scores[np.uint32(row - first), np.uint32(other - first)]
                    offer(heaps, members[row], members[other], score)
                    offer(heaps, members[other], members[row], score)


@inline
def _newcomers_first(
    groups: np.ndarray, earlier: np.ndarray, node: int, members: np.ndarray
) -> tuple[int, int]:
    """List a node's group in `members`. Return how many were not in its earlier one, and how many there are."""
    new = size = 0
    for place in range(GROUP):
        member = groups[node, place]
        if member >= 0:
            is_old = False
            for before in range(earlier.shape[1]):
                is_old |= earlier[node, before] == member
            members[size] = member
            if not is_old:
                members[size], members[new] = members[new], member
                new += 1
            size += 1
    return new, size
