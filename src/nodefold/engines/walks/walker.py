"""Walks in batches. A walk is a function of the seed and its own number, whatever batch it is in."""

import numpy as np

from nodefold.engines.walks.bias import Bias, biased_step
from nodefold.engines.walks.transitions import Edges, home_slot, neighbour_sets
from nodefold.runtime import blocks, inline, kernel, parallel_map
from nodefold.runtime.alias import draw
from nodefold.runtime.jit import simd
from nodefold.runtime.random import below, random_bits

END = -1  # Fills a row from where its walk stopped.
_TASK_VISITS = 2**17
_AT_ONCE = 64  # This many walks step in turn, so that their cache misses overlap.


class Walker:
    """Draws walks on the CPU."""

    batch_visits = 32 * _TASK_VISITS  # The best number of visits to ask `on_host` for at a time.

    def __init__(self, edges: Edges, bias: Bias | None) -> None:
        self._edges = edges
        self._bias = bias and bias._replace(sets=neighbour_sets(edges))

    def walks(self, starts: np.ndarray, numbers: range, length: int, key: int) -> np.ndarray:
        """Return a row for each number: the walk from `starts[number % len(starts)]`, then END."""
        out = np.full((len(numbers), length + 1), END, np.int32)
        out[:, 0] = starts[np.arange(numbers.start, numbers.stop) % len(starts)]
        _walk(self._edges, self._bias, out, numbers.start, key)
        return out

    def on_host(self, starts: np.ndarray, numbers: range, length: int, key: int) -> list[np.ndarray]:
        """Return the same walks without their last END, in one or more arrays."""
        tasks = [numbers[part] for part in blocks(len(numbers), 1 + _TASK_VISITS // length)]
        return parallel_map(lambda some: self.walks(starts, some, length, key)[:, :-1], tasks)

    def visits(self, starts: np.ndarray, count: int, length: int, key: int) -> np.ndarray:
        """Return how often the first `count` walks visit each node."""
        nodes = len(self._edges.indptr) - 1

        def of_group(group: list[slice]) -> np.ndarray:
            counts = np.zeros(nodes, np.int64)
            for part in group:
                count_visits(self.walks(starts, range(count)[part], length, key).ravel(), counts)
            return counts

        total = np.zeros(nodes, np.int64)
        parts = blocks(count, 1 + _TASK_VISITS // length)
        groups = [parts[some] for some in blocks(len(parts), 4 + nodes // 2**16)]
        for some in blocks(len(groups), max(2, 2**24 // nodes)):  # This bounds the counts held at once.
            total += sum(parallel_map(of_group, groups[some]))
        return total


@kernel
def count_visits(visits: np.ndarray, counts: np.ndarray) -> None:
    for node in visits:
        if node != END:
            counts[node] += 1


@kernel
def _walk(edges: Edges, bias: Bias | None, out: np.ndarray, first_number: int, key: int) -> None:
    keys = np.empty(_AT_ONCE, np.uint64)
    bits = np.empty(_AT_ONCE, np.uint64)
    proposals = np.empty(_AT_ONCE, np.int64)
    for first in range(0, len(out), _AT_ONCE):
        count = min(_AT_ONCE, len(out) - first)
        for walk in range(count):
            keys[walk] = random_bits(key, first_number + first + walk)
        for step in range(1, out.shape[1] - 1):
            # Each loop fetches what the next one reads.
            for walk in range(count):
                bits[walk] = random_bits(keys[walk], step)
                node = out[first + walk, step - 1]
                if len(edges.aliases) and node != END:
                    start, end = edges.indptr[node], edges.indptr[node + 1]
                    simd.prefetch(edges.aliases, 2 * (start + below(bits[walk], end - start)))
            for walk in range(count):
                proposals[walk] = _propose(edges, out[first + walk, step - 1], bits[walk])
            for walk in range(count):
                if proposals[walk] != END:
                    node = out[first + walk, step] = edges.indices[proposals[walk]]
                    simd.prefetch(edges.indptr, node)
                    if bias is not None and step > 1:
                        simd.prefetch(bias.sets, home_slot(edges, out[first + walk, step - 2], node))
            if bias is not None and step > 1:
                for walk in range(count):
                    if proposals[walk] != END:
                        t, v = np.uint32(out[first + walk, step - 2]), np.uint32(out[first + walk, step - 1])
                        out[first + walk, step] = biased_step(edges, bias, t, v, bits[walk])


@inline
def _propose(edges: Edges, node: int, bits: np.uint64) -> int:
    """Return the position of an edge drawn by weight, or END if the walk cannot go on."""
    if node == END or edges.indptr[node] == edges.indptr[node + 1]:
        return END
    position = draw(edges.aliases, edges.indptr[node], edges.indptr[node + 1] - edges.indptr[node], bits)
    simd.prefetch(edges.indices, position)
    return position
