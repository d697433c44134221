"""Skip-gram in blocks, as batched matrix products.

A block is a run of visits, with their contexts and one set of shared negatives. All the blocks of a round read
the same matrix. Each row's steps are then summed, and the sum is damped to what taking them in turn would give:
if they would remove the share s of the row's error, it is scaled by (1 − e^−s) / s.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad, softplus

from nodefold.engines.linalg.torch_sums import by_key
from nodefold.engines.skipgram.rules import Rules, Table
from nodefold.engines.walks import END
from nodefold.runtime.torch_device import Device

STEEPEST = 0.5  # The share of a row's curvature that is taken to lie in one direction.
LEAST_STIFFNESS = 1e-6


class Sweep:
    """One table's pass over some visits: their `nodes`, the `walks` that they are in, and each block's `negatives`."""

    def __init__(
        self,
        device: Device,
        matrix: Tensor,
        rules: Rules,
        table: list[int],
        nodes: Tensor,
        walks: Tensor,
        negatives: Tensor,
    ) -> None:
        column, width, nearest, farthest = table
        self._matrix = matrix[:, column : column + width]
        self._rules = rules
        self._negatives = negatives
        block = rules.block
        self._own = slice(farthest, farthest + rules.block)
        margins = (farthest, farthest + negatives.numel() - len(nodes))
        span = block + 2 * farthest
        self._nodes = pad(nodes, margins).unfold(0, span, block)
        self._walks = pad(walks, margins, value=END).unfold(0, span, block)
        distance = np.arange(span) - farthest - np.arange(block)[:, None]
        distance = distance if rules.forward else np.abs(distance)
        self._window = device.put(Table(width, nearest, farthest).chances(distance), torch.float32)
        self._signs = device.put(np.repeat([1, -1], [span, block]), torch.float32)

    def step(self, part: slice, rate: float) -> Tensor:
        """Train on some blocks at once. Return each visit's loss and positive pairs."""
        rules = self._rules
        matrix = self._matrix
        walks = self._walks[part]
        nodes = self._nodes[part]
        own = walks[:, self._own, None]
        weights = self._window * ((own == walks[:, None]) & (own != END))
        pairs = weights.sum(2, keepdim=True)
        weights = torch.cat(
            [weights, (pairs * (rules.negatives / rules.block)).expand(-1, -1, rules.block)], 2
        )
        rows = nodes[:, self._own].long(), torch.cat([nodes, self._negatives[part]], 1) + rules.context_rows
        centres, others = matrix[rows[0]], matrix[rows[1]]
        wrong_by = (centres @ others.mT).sub_(rules.shift).mul_(-self._signs)
        losses = torch.linalg.vecdot(softplus(wrong_by), weights)
        sizes = wrong_by.sigmoid_().mul_(weights).mul_(rate)
        # A pair's curvature is at most its gradient's size times the other row's squared length.
        stiffness = [
            (by @ torch.linalg.vecdot(x, x)[:, :, None]).ravel()
            for by, x in ((sizes, others), (sizes.mT, centres))
        ]
        gradients = sizes.mul_(self._signs)
        steps = centres.new_empty(rows[0].numel() + rows[1].numel(), matrix.shape[1])
        count = rows[0].numel()
        torch.bmm(gradients, others, out=steps[:count].view_as(centres))
        torch.bmm(gradients.mT, centres, out=steps[count:].view_as(others))
        self._merge(torch.cat([rows[0].ravel(), rows[1].ravel()]), steps, torch.cat(stiffness))
        return torch.stack([losses.ravel(), pairs.ravel()], 1)

    def _merge(self, rows: Tensor, steps: Tensor, stiffness: Tensor) -> None:
        distinct, sums = by_key(rows)
        total = sums(stiffness[:, None]).mul_(STEEPEST).clamp_(min=LEAST_STIFFNESS)
        self._matrix[distinct] = self._matrix[distinct].addcmul_(sums(steps), -torch.expm1(-total) / total)
