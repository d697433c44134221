"""The GPU's learner: it draws visits and negatives for many rounds of blocks, and sizes those rounds."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from nodefold.engines.linalg.torch_sums import RowSums
from nodefold.engines.skipgram import Corpus
from nodefold.engines.skipgram.rules import Rules, matrix_shape
from nodefold.engines.skipgram.torch_blocks import Sweep
from nodefold.engines.walks import END
from nodefold.runtime import blocks
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import draw, fraction, put_aliases, random_bits

_VISITS_PER_NODE = 0.5  # With more visits in a round, too many steps would use stale vectors.
_FEWEST_ROUNDS = 300
_SMALL_ROUND = 2048  # Rounds of a small graph have up to this many visits.
_ROUND_VALUES = 2**26  # The limit on the values in the rows and scores of one round.
# Visits are drawn for many rounds at a time, since walking is quick only with more walks than a round has.
_ROUNDS_DRAWN = 256
_FEWEST_DRAWN = 2**21
_MOST_DRAWN = 2**25
_PER_VALUE = 24  # Bytes for each value in a round.
_PER_DRAWN = 56  # Bytes for each visit that is drawn.


class TensorLearner:
    """A `Learner` that keeps the matrix on a device."""

    spare_rows = 0

    def __init__(self, device: Device, corpus: Corpus, rules: Rules, epochs: int) -> None:
        self._device = device
        self._corpus = corpus
        self._rules = rules
        block = rules.block
        nodes = len(corpus.counts)
        (_, widths, _, farthest) = rules.tables.T
        others = 2 * (block + int(farthest.max()))
        per_block = (block + others) * int(widths.max()) + block * others
        small = min(_SMALL_ROUND, epochs * corpus.visits / _FEWEST_ROUNDS)
        wanted = int(max(small, _VISITS_PER_NODE * nodes)) // block
        self._blocks = max(1, min(wanted, _ROUND_VALUES // per_block))
        drawn = min(max(_FEWEST_DRAWN, _ROUNDS_DRAWN * self._blocks * block), _MOST_DRAWN)
        self.stride = min(epochs * corpus.chunks, 1 + drawn * corpus.chunks // corpus.start_of(corpus.chunks))
        device.require_memory(
            4 * math.prod(matrix_shape(rules))
            + _PER_VALUE * self._blocks * per_block
            + _PER_DRAWN * corpus.start_of(self.stride),
            "Training",
        )
        self._sweep = Sweep
        if device.runs_triton:
            from nodefold.engines.skipgram.torch_fused import FusedSweep

            self._sweep = FusedSweep
        self._keep = device.put(rules.keep)
        self._noise = put_aliases(device, rules.noise)

    def load(self, matrix: np.ndarray, trained: np.ndarray) -> None:
        self._host = matrix, trained
        self._matrix, self._trained = map(self._device.put, self._host)

    def flush(self) -> None:
        for tensor, array in zip((self._matrix, self._trained), self._host, strict=True):
            self._device.get(tensor, array)

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        device = self._device
        block = self._rules.block
        key = key ^ (numbers.start << 16)
        nodes, walks, bounds = self._kept_visits(numbers, key)
        count = -(-len(nodes) // block)
        sums = np.zeros((len(numbers), 2))
        if not count:
            return sums
        bits = random_bits(key, -1 - device.arange(count * block))
        negatives = draw(self._noise, 0, len(self._noise), bits).view(count, block)
        by_chunk = RowSums(bounds, device.arange(len(nodes)))
        rounds = blocks(count, self._blocks)
        firsts = [block * part.start for part in rounds]
        rates = [*map(rate, np.interp(firsts, device.get(bounds), [*numbers, numbers.stop]).tolist())]
        for number, table in enumerate(self._rules.tables.tolist()):
            sweep = self._sweep(device, self._matrix, self._rules, table, nodes, walks, negatives)
            per_visit = torch.cat([*map(sweep.step, rounds, rates)])
            self._trained[number].index_fill_(0, nodes[per_visit[: len(nodes), 1] > 0].long(), True)
            sums += device.get(by_chunk(per_visit))
        return sums

    def _kept_visits(self, numbers: range, key: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return the nodes, the walk that each is in, and where each chunk starts among them."""
        device = self._device
        places = np.array([*map(self._corpus.start_of, [*numbers, numbers.stop])])
        visits = self._corpus.between(int(places[0]), int(places[-1]))
        visits = device.put(visits) if isinstance(visits, np.ndarray) else visits
        ends = visits == END
        chances = fraction(random_bits(key, device.arange(len(visits))))
        kept = (~ends & (chances < self._keep[visits])).nonzero()[:, 0]
        bounds = torch.searchsorted(kept, device.put(places - places[0], torch.int64))
        return visits[kept], ends.cumsum(0, dtype=torch.int32)[kept], bounds
