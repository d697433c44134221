"""Skip-gram in blocks, as batched matrix products.

A block is a run of visits, with their contexts and one set of shared negatives. All the blocks of a round read
the same table. Each row's steps are then summed, and the sum is damped to what taking them in turn would give:
if they would remove the share s of the row's error, it is scaled by (1 − e^−s) / s.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from nodefold.gpu.device import Device
from nodefold.gpu.random import draw, fraction, put_aliases, random_bits
from nodefold.gpu.sums import RowSums, by_key
from nodefold.runtime import blocks
from nodefold.skipgram import Corpus
from nodefold.skipgram.rules import Rules
from nodefold.walks import END

_VISITS_PER_NODE = 0.5  # In a round. With more, too many steps are stale.
_STEEPEST = 0.5  # The share of a row's curvature that is taken to lie in one direction.
_FEWEST_ROUNDS, _SMALL_ROUND = 300, 2048  # Rounds of a small graph have up to this many visits.
_ROUND_VALUES = 2**26  # In the rows and scores of one round.
# Visits are drawn for many rounds at a time, since walking needs more abreast than a round has.
_ROUNDS_DRAWN, _FEWEST_DRAWN, _MOST_DRAWN = 256, 2**21, 2**25
_PER_VALUE, _PER_DRAWN = 24, 56  # Bytes.


class TensorLearner:
    """See `Learner`."""

    def __init__(self, device: Device, corpus: Corpus, rules: Rules, epochs: int) -> None:
        self._device, self._corpus, self._rules = device, corpus, rules
        block, nodes, (_, widths, _, farthest) = rules.shared, len(corpus.counts), rules.models.T
        others = 2 * (block + int(farthest.max()))
        per_block = (block + others) * int(widths.max()) + block * others
        small = min(_SMALL_ROUND, epochs * corpus.visits / _FEWEST_ROUNDS)
        self._blocks = max(
            1, min(int(max(small, _VISITS_PER_NODE * nodes)) // block, _ROUND_VALUES // per_block)
        )
        drawn = min(max(_FEWEST_DRAWN, _ROUNDS_DRAWN * self._blocks * block), _MOST_DRAWN)
        self.stride = min(epochs * corpus.chunks, 1 + drawn * corpus.chunks // corpus.start_of(corpus.chunks))
        device.require_memory(
            4 * (nodes + rules.context_rows) * int(widths.sum())
            + _PER_VALUE * self._blocks * per_block
            + _PER_DRAWN * corpus.start_of(self.stride),
            "Training",
        )
        self._keep, self._noise = device.put(rules.keep), put_aliases(device, rules.noise)

    def load(self, table: np.ndarray, trained: np.ndarray) -> None:
        self._host = table, trained
        self._table, self._trained = map(self._device.put, self._host)

    def flush(self) -> None:
        for tensor, array in zip((self._table, self._trained), self._host, strict=True):
            self._device.get(tensor, array)

    def learn(self, numbers: range, rate: Callable[[float], float], key: int) -> np.ndarray:
        device, block, key = self._device, self._rules.shared, key ^ (numbers.start << 16)
        nodes, walks, bounds = self._kept_visits(numbers, key)
        count, sums = -(-len(nodes) // block), np.zeros((len(numbers), 2))
        if not count:
            return sums
        bits = random_bits(key, -1 - device.arange(count * block))
        negatives = draw(self._noise, 0, len(self._noise), bits).view(count, block)
        by_chunk = RowSums(bounds, device.arange(len(nodes)))
        rounds = blocks(count, self._blocks)
        chunks = np.interp(
            [block * part.start for part in rounds], device.get(bounds), [*numbers, numbers.stop]
        )
        for number, model in enumerate(self._rules.models.tolist()):
            sweep = _Sweep(device, self._table, self._rules, model, nodes, walks, negatives)
            tallies = torch.cat(
                [sweep.step(part, rate(chunk)) for part, chunk in zip(rounds, chunks.tolist(), strict=True)]
            )
            self._trained[number].index_fill_(0, nodes[tallies[: len(nodes), 1] > 0].long(), True)
            sums += device.get(by_chunk(tallies))
        return sums

    def _kept_visits(self, numbers: range, key: int) -> tuple[Tensor, Tensor, Tensor]:
        """Return the nodes, the walk that each is in, and where each chunk starts among them."""
        device, places = self._device, np.array([*map(self._corpus.start_of, [*numbers, numbers.stop])])
        visits = self._corpus.between(int(places[0]), int(places[-1]))
        visits = device.put(visits) if isinstance(visits, np.ndarray) else visits
        ends = visits == END
        kept = (
            ~ends & (fraction(random_bits(key, device.arange(len(visits)))) < self._keep[visits])
        ).nonzero()[:, 0]
        bounds = torch.searchsorted(kept, device.put(places - places[0], torch.int64))
        return visits[kept], ends.cumsum(0, dtype=torch.int32)[kept], bounds


class _Sweep:
    """One model's pass over some visits."""

    def __init__(
        self,
        device: Device,
        table: Tensor,
        rules: Rules,
        model: list[int],
        nodes: Tensor,
        walks: Tensor,
        negatives: Tensor,
    ) -> None:
        column, width, nearest, farthest = model
        self._table, self._rules, self._negatives = table[:, column : column + width], rules, negatives
        block, self._own = rules.shared, slice(farthest, farthest + rules.shared)
        margins, span = (farthest, farthest + negatives.numel() - len(nodes)), block + 2 * farthest
        self._nodes = pad(nodes, margins).unfold(0, span, block)
        self._walks = pad(walks, margins, value=END).unfold(0, span, block)
        distance = np.arange(span) - farthest - np.arange(block)[:, None]
        distance = distance if rules.forward else np.abs(distance)
        taper = (farthest + 1 - distance) / (farthest + 1 - nearest)
        self._window = device.put(taper * ((nearest <= distance) & (distance <= farthest)), torch.float32)
        self._signs = device.put(np.repeat([1, -1], [span, block]), torch.float32)

    def step(self, part: slice, rate: float) -> Tensor:
        """Train on some blocks at once. Return each visit's loss and positive pairs."""
        rules, table, walks, nodes = self._rules, self._table, self._walks[part], self._nodes[part]
        own = walks[:, self._own, None]
        weights = self._window * ((own == walks[:, None]) & (own != END))
        pairs = weights.sum(2, keepdim=True)
        weights = torch.cat(
            [weights, (pairs * (rules.negatives / rules.shared)).expand(-1, -1, rules.shared)], 2
        )
        rows = nodes[:, self._own].long(), torch.cat([nodes, self._negatives[part]], 1) + rules.context_rows
        centres, others = table[rows[0]], table[rows[1]]
        wrong_by = (centres @ others.mT).sub_(rules.shift).mul_(-self._signs)
        losses = torch.linalg.vecdot(softplus(wrong_by), weights)
        sizes = wrong_by.sigmoid_().mul_(weights).mul_(rate)
        # A pair's curvature is at most its gradient's size times the other row's squared length.
        stiffness = [
            (by @ torch.linalg.vecdot(x, x)[:, :, None]).ravel()
            for by, x in ((sizes, others), (sizes.mT, centres))
        ]
        gradients = sizes.mul_(self._signs)
        steps, count = centres.new_empty(rows[0].numel() + rows[1].numel(), table.shape[1]), rows[0].numel()
        torch.bmm(gradients, others, out=steps[:count].view_as(centres))
        torch.bmm(gradients.mT, centres, out=steps[count:].view_as(others))
        self._merge(torch.cat([rows[0].ravel(), rows[1].ravel()]), steps, torch.cat(stiffness))
        return torch.stack([losses.ravel(), pairs.ravel()], 1)

    def _merge(self, rows: Tensor, steps: Tensor, stiffness: Tensor) -> None:
        distinct, sums = by_key(rows)
        total = sums(stiffness[:, None]).mul_(_STEEPEST).clamp_(min=1e-6)
        self._table[distinct] = self._table[distinct].addcmul_(sums(steps), -torch.expm1(-total) / total)
