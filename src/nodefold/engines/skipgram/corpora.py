"""What the trainer learns from: a stream of node numbers, in which END closes each walk, cut into chunks."""

from typing import Any, Protocol

import numpy as np

from nodefold.engines.walks import END
from nodefold.engines.walks.walker import count_visits
from nodefold.runtime import blocks, kernel, parallel_map
from nodefold.runtime.alias import alias_tables, draw
from nodefold.runtime.limits import require_room
from nodefold.runtime.random import random_bits, stream

CHUNK_VISITS = 8000  # One task takes a chunk, which is a few milliseconds of work.
_FEWEST_COUNTED = 1_000_000


class Corpus(Protocol):
    counts: np.ndarray  # These are proportional to each node's visits.
    visits: int  # The approximate number in one epoch.
    planned_visits: int  # The number if no walk stopped early.
    chunks: int  # The number in one epoch.
    longest_chunk: int  # Its length in visits.

    def start_of(self, number: int) -> int:
        """Return where a chunk starts in the stream. The numbers run on through the epochs."""

    def between(self, start: int, stop: int) -> Any:
        """Return the stream from one chunk's start to a later one's: an array, or a tensor on the walker's device."""


class RandomWalks:
    """Walks that a `Walker` or a `TensorWalker` draws when they are asked for, afresh in each epoch."""

    def __init__(self, walker: Any, starts: np.ndarray, each: int, length: int, seed: int) -> None:
        self._walker = walker
        self._length = length
        self._key = stream(seed, 10)
        self._starts = np.random.default_rng(stream(seed, 11)).permutation(starts)
        self._walks = each * len(starts)
        self._per_chunk = max(1, CHUNK_VISITS // length)
        self.planned_visits = self._walks * length
        self.chunks = -(-self._walks // self._per_chunk)
        self.longest_chunk = self._per_chunk * length
        counted = min(self._walks, max(len(starts), _FEWEST_COUNTED // length))
        self.counts = walker.visits(self._starts, counted, length, self._key)  # These start from every node.
        self.visits = int(self.counts.sum()) * self._walks // counted

    def start_of(self, number: int) -> int:
        epoch, index = divmod(number, self.chunks)
        return (epoch * self._walks + index * self._per_chunk) * (self._length + 1)

    def between(self, start: int, stop: int) -> Any:
        numbers = range(start // (self._length + 1), stop // (self._length + 1))
        return self._walker.walks(self._starts, numbers, self._length, self._key).ravel()


class GivenWalks:
    """A user's walks, in an order shuffled by the seed. One longer than a chunk is cut."""

    def __init__(self, visits: np.ndarray, lengths: np.ndarray, nodes: int, seed: int) -> None:
        require_room(4 * len(visits) + 44 * len(lengths), "Shuffling the walks")
        order = np.random.default_rng(stream(seed, 11)).permutation(len(lengths))
        self._stream = np.full(len(visits) + len(lengths), END, np.int32)
        _shuffle(visits, np.cumsum(lengths) - lengths, lengths, order, self._stream)
        ends = np.cumsum(lengths[order] + 1)
        cuts = [0]
        while cuts[-1] < len(self._stream):
            limit = cuts[-1] + CHUNK_VISITS
            whole = ends[max(0, int(np.searchsorted(ends, limit, "right")) - 1)]
            cuts.append(int(whole) if cuts[-1] < whole <= limit else limit)
        self._cuts = cuts
        self.chunks = len(cuts) - 1
        self.longest_chunk = CHUNK_VISITS
        self.counts = np.zeros(nodes, np.int64)
        self.visits = len(visits)
        self.planned_visits = self.visits
        count_visits(self._stream, self.counts)

    def start_of(self, number: int) -> int:
        epoch, index = divmod(number, self.chunks)
        return epoch * len(self._stream) + self._cuts[index]

    def between(self, start: int, stop: int) -> np.ndarray:
        size = len(self._stream)
        epochs = range(start - start % size, stop, size)
        return np.concatenate([self._stream[max(0, start - first) : stop - first] for first in epochs])


@kernel
def _shuffle(
    visits: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, order: np.ndarray, out: np.ndarray
) -> None:
    position = 0
    for walk in order:
        for step in range(lengths[walk]):
            out[position + step] = visits[firsts[walk] + step]
        position += lengths[walk] + 1


class EdgeSamples:
    """Edges drawn in proportion to their weights, each as a walk of two nodes."""

    def __init__(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        nodes: int,
        samples: int,
        seed: int,
    ) -> None:
        self._ends = np.column_stack([sources, targets]).astype(np.int32)
        self._aliases = alias_tables(weights if np.ptp(weights) else weights[:0])
        self._samples = samples
        self._key = stream(seed, 10)
        self._per_chunk = CHUNK_VISITS // 2
        self.counts = np.bincount(targets, weights, nodes)
        self.planned_visits = 2 * samples
        self.visits = 2 * samples
        self.longest_chunk = CHUNK_VISITS
        self.chunks = -(-samples // self._per_chunk)

    def start_of(self, number: int) -> int:
        epoch, index = divmod(number, self.chunks)
        return 3 * (epoch * self._samples + index * self._per_chunk)

    def between(self, start: int, stop: int) -> np.ndarray:
        out = np.full(((stop - start) // 3, 3), END, np.int32)
        parallel_map(
            lambda part: _draw_edges(
                self._ends, self._aliases, out[part], start // 3 + part.start, self._key
            ),
            blocks(len(out), 2**17),
        )
        return out.ravel()


@kernel
def _draw_edges(ends: np.ndarray, aliases: np.ndarray, out: np.ndarray, first_number: int, key: int) -> None:
    for sample in range(len(out)):
        edge = draw(aliases, 0, len(ends), random_bits(key, first_number + sample))
        out[sample, 0], out[sample, 1] = ends[edge, 0], ends[edge, 1]
