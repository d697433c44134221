"""`walks.bias` on tensors: the same darts at the same regions.

A GPU cannot wait for its unluckiest walk one throw at a time. So the walks that missed throw ever more darts
at once, and each takes its first hit.
"""

import torch
from torch import Tensor

from nodefold.engines.walks import END
from nodefold.engines.walks.bias import FEWEST_THROWS, Bias
from nodefold.engines.walks.torch_transitions import TensorEdges
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import fraction, random_bits

_MOST_DARTS = 2**21  # In the air at once.


class TensorBias:
    def __init__(self, device: Device, edges: TensorEdges, bias: Bias) -> None:
        self._device, self._edges = device, edges
        self._back, self._away, self._plain = bias.back, bias.away, bias.plain
        self._strengths, self._heaviest, self._thresholds = map(
            device.put, (bias.strengths, bias.heaviest, bias.thresholds)
        )
        self._uses_near = bias.away < 1 and not len(bias.thresholds)

    def step(self, t: Tensor, v: Tensor, keys: Tensor) -> Tensor:
        """Return the node after each t → v, where v has an edge."""
        degrees, first_targets = self._edges.degrees[v], self._edges.targets(self._edges.starts[v])
        found = torch.where(degrees == 1, first_targets, self._throw(t, v, keys, 0, 1)[:, 0])
        missing, thrown = (found == END).nonzero()[:, 0], 1
        while len(missing):
            count = max(1, min(7 * thrown, _MOST_DARTS // len(missing)))
            allowed = FEWEST_THROWS + degrees[missing] // 2 - thrown
            hits = self._throw(t[missing], v[missing], keys[missing], thrown, count)
            hits.masked_fill_(self._device.arange(count) >= allowed[:, None], END)
            found[missing] = first = hits.gather(1, (hits != END).byte().argmax(1, keepdim=True))[:, 0]
            missing, thrown = missing[(first == END) & (allowed > count)], thrown + count
        for some in self._in_groups((found == END).nonzero()[:, 0], degrees):
            found[some] = self._race(t[some], v[some], keys[some])
        return found

    def _throw(self, t: Tensor, v: Tensor, keys: Tensor, first: int, count: int) -> Tensor:
        """Return what each of `count` darts of each walk hits, or END."""
        edges, t, v, keys = self._edges, t[:, None], v[:, None], keys[:, None]
        strength, heaviest = self._strengths[v], self._heaviest[v]
        near, ceiling = torch.zeros_like(strength), torch.full_like(strength, max(1.0, self._away))
        if self._uses_near:
            applies = edges.degrees[t] * heaviest < strength
            near = (1 - self._away) * edges.degrees[t].double() * heaviest * applies
            ceiling.masked_fill_(applies, self._away)
        back = (self._back - ceiling).clamp_(min=0)
        if not self._plain and self._back > min(1.0, self._away):
            back *= edges.weights_between(v, t)
        throws = 2 * self._device.arange(first, first + count)
        dart = fraction(random_bits(keys, throws + 1)) * (back + near + ceiling * strength)
        bits = random_bits(keys, throws) if first else keys
        positions = edges.draw(v, bits)
        x = edges.targets(positions)
        hits = x.masked_fill(dart - back - near >= self._factor(t, v, x, positions) * strength, END)
        if self._uses_near:
            x = edges.targets(edges.draw(t, bits, by_weight=False))
            x.masked_fill_((x == t) | ((dart - back) * heaviest >= near * edges.weights_between(v, x)), END)
            hits = torch.where(dart < back + near, x, hits)
        return torch.where(dart < back, t, hits)

    def _factor(self, t: Tensor, v: Tensor, x: Tensor, positions: Tensor) -> Tensor:
        closeness, away = self._edges.weights_between(t, x), self._away
        if len(self._thresholds):
            factor = away + (1 - away) * closeness / self._thresholds[x]
            factor.masked_fill_(self._edges.weights_at(positions) < self._thresholds[v], min(1.0, away))
            factor.masked_fill_(closeness >= self._thresholds[x], 1.0)
        else:
            factor = torch.full_like(closeness, away).masked_fill_(closeness > 0, 1.0)
        return factor.masked_fill_(x == t, self._back)

    def _in_groups(self, walks: Tensor, degrees: Tensor) -> tuple[Tensor, ...]:
        """Cut walks into groups whose nodes have a bounded number of edges."""
        if not len(walks):
            return ()
        groups = degrees[walks].cumsum(0) // _MOST_DARTS
        return walks.split(groups.unique_consecutive(return_counts=True)[1].tolist())

    def _race(self, t: Tensor, v: Tensor, keys: Tensor) -> Tensor:
        """Draw from all of each v's edges."""
        edges = self._edges
        degrees = edges.degrees[v]
        walk = torch.repeat_interleave(degrees)
        offsets = self._device.arange(len(walk)) - (degrees.cumsum(0) - degrees)[walk]
        positions = edges.starts[v][walk] + offsets
        x = edges.targets(positions)
        weights = edges.weights_at(positions) * self._factor(t[walk], v[walk], x, positions)
        waits = -torch.log1p(-fraction(random_bits(keys[walk], -1 - offsets))) / weights
        shortest = waits.new_zeros(len(v)).scatter_reduce_(0, walk, waits, "amin", include_self=False)
        return torch.full_like(v, END).scatter_reduce_(
            0, walk, x.masked_fill_(waits > shortest[walk], END), "amax"
        )
