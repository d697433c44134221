"""node2vec's second-order step on tensors, with the same proposals and the same results as `bias`.

On a GPU, one trial at a time would leave all the walks waiting for the slowest. So each walk whose proposals
were rejected makes a growing number of trials at once, and takes the first that is accepted.
"""

import torch
from torch import Tensor

from nodefold.engines.walks import END
from nodefold.engines.walks.bias import FEWEST_TRIALS, Bias
from nodefold.engines.walks.torch_transitions import TensorEdges
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import fraction, random_bits

_MOST_TRIALS = 2**21  # The limit on the trials that all the walks make at once.


class TensorBias:
    def __init__(self, device: Device, edges: TensorEdges, bias: Bias) -> None:
        self._device = device
        self._edges = edges
        self._back, self._away, self._plain = bias.back, bias.away, bias.plain
        self._strengths, self._heaviest, self._thresholds = map(
            device.put, (bias.strengths, bias.heaviest, bias.thresholds)
        )
        self._uses_near = bias.away < 1 and not len(bias.thresholds)

    def step(self, t: Tensor, v: Tensor, keys: Tensor) -> Tensor:
        """Return the node after each t → v, where v has an edge."""
        degrees = self._edges.degrees[v]
        first_targets = self._edges.targets(self._edges.starts[v])
        found = torch.where(degrees == 1, first_targets, self._propose(t, v, keys, 0, 1)[:, 0])
        rejected = (found == END).nonzero()[:, 0]
        tried = 1
        while len(rejected):
            count = max(1, min(7 * tried, _MOST_TRIALS // len(rejected)))
            allowed = FEWEST_TRIALS + degrees[rejected] // 2 - tried
            accepted = self._propose(t[rejected], v[rejected], keys[rejected], tried, count)
            accepted.masked_fill_(self._device.arange(count) >= allowed[:, None], END)
            found[rejected] = first = accepted.gather(1, (accepted != END).byte().argmax(1, keepdim=True))[
                :, 0
            ]
            rejected = rejected[(first == END) & (allowed > count)]
            tried = tried + count
        for some in self._in_groups((found == END).nonzero()[:, 0], degrees):
            found[some] = self._draw_from_all(t[some], v[some], keys[some])
        return found

    def _propose(self, t: Tensor, v: Tensor, keys: Tensor, first: int, count: int) -> Tensor:
        """Make `count` trials for each walk. Return the node that each one accepts, or END."""
        edges, t, v, keys = self._edges, t[:, None], v[:, None], keys[:, None]
        strength, heaviest = self._strengths[v], self._heaviest[v]
        near = torch.zeros_like(strength)
        ceiling = torch.full_like(strength, max(1.0, self._away))
        if self._uses_near:
            applies = edges.degrees[t] * heaviest < strength
            near = (1 - self._away) * edges.degrees[t].double() * heaviest * applies
            ceiling.masked_fill_(applies, self._away)
        back = (self._back - ceiling).clamp_(min=0)
        if not self._plain and self._back > min(1.0, self._away):
            back *= edges.weights_between(v, t)
        trials = 2 * self._device.arange(first, first + count)
        point = fraction(random_bits(keys, trials + 1)) * (back + near + ceiling * strength)
        bits = random_bits(keys, trials) if first else keys
        positions = edges.draw(v, bits)
        x = edges.targets(positions)
        accepted = x.masked_fill(point - back - near >= self._factor(t, v, x, positions) * strength, END)
        if self._uses_near:
            x = edges.targets(edges.draw(t, bits, by_weight=False))
            x.masked_fill_((x == t) | ((point - back) * heaviest >= near * edges.weights_between(v, x)), END)
            accepted = torch.where(point < back + near, x, accepted)
        return torch.where(point < back, t, accepted)

    def _factor(self, t: Tensor, v: Tensor, x: Tensor, positions: Tensor) -> Tensor:
        closeness = self._edges.weights_between(t, x)
        away = self._away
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
        groups = degrees[walks].cumsum(0) // _MOST_TRIALS
        return walks.split(groups.unique_consecutive(return_counts=True)[1].tolist())

    def _draw_from_all(self, t: Tensor, v: Tensor, keys: Tensor) -> Tensor:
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
