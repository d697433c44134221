"""Walks in batches. A walk is a function of the seed and its own number, whatever batch it is in."""

import numpy as np

from nodefold.runtime import inline, kernel, simd
from nodefold.runtime.alias import alias_tables, draw
from nodefold.runtime.random import random_bits
from nodefold.walks.bias import Bias, biased_step, prepare_bias
from nodefold.walks.edges import Edges, home_slot

END = -1  # Fills a row from where its walk stopped.
_ABREAST = 64  # Walks that step in turn, so that each one's cache misses overlap with the others'.


class Walker:
    """Draws walks on CSR arrays. `weights` is None or float32; a `gamma` asks for node2vec+."""

    def __init__(
        self,
        indptr: np.ndarray,
        indices: np.ndarray,
        weights: np.ndarray | None,
        directed: bool,
        p: float = 1,
        q: float = 1,
        gamma: float | None = None,
    ) -> None:
        if weights is None:
            self._edges = Edges(indptr, indices, np.empty(0, np.float32), np.empty((0, 2), np.uint32))
        else:
            self._edges = Edges(indptr, indices, weights, alias_tables(weights, indptr))
        self._bias = None if p == q == 1 else prepare_bias(self._edges, directed, p, q, gamma)

    def walks(self, starts: np.ndarray, numbers: range, length: int, key: int) -> np.ndarray:
        """Return a row for each number: the walk from `starts[number % len(starts)]`, then END."""
        out = np.full((len(numbers), length + 1), END, np.int32)
        out[:, 0] = starts[np.arange(numbers.start, numbers.stop) % len(starts)]
        _walk(self._edges, self._bias, out, numbers.start, key)
        return out


@kernel
def _walk(edges: Edges, bias: Bias | None, out: np.ndarray, first_number: int, key: int) -> None:
    keys, bits = np.empty(_ABREAST, np.uint64), np.empty(_ABREAST, np.uint64)
    proposals = np.empty(_ABREAST, np.int64)
    for first in range(0, len(out), _ABREAST):
        count = min(_ABREAST, len(out) - first)
        for walk in range(count):
            keys[walk] = random_bits(key, first_number + first + walk)
        for step in range(1, out.shape[1] - 1):
            # Each loop fetches what the next one reads.
            for walk in range(count):
                bits[walk] = random_bits(keys[walk], step)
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
