"""The edge look-ups of `transitions`, on tensors."""

from functools import cached_property

import torch
from torch import Tensor

from nodefold.engines.walks.transitions import Edges
from nodefold.runtime.torch_device import Device
from nodefold.runtime.torch_random import draw, put_aliases


class TensorEdges:
    def __init__(self, device: Device, edges: Edges) -> None:
        indptr = device.put(edges.indptr, torch.int64)
        self.starts, self.degrees = indptr[:-1], indptr.diff()
        self.indices, self.weights = device.put(edges.indices), device.put(edges.weights)
        self.aliases = put_aliases(device, edges.aliases)
        self.has_sinks = not self.degrees.all()

    def draw(self, nodes: Tensor, bits: Tensor, *, by_weight: bool = True) -> Tensor:
        """Return the position of one edge of each node."""
        return draw(
            self.aliases if by_weight else self.aliases[:0], self.starts[nodes], self.degrees[nodes], bits
        )

    def targets(self, positions: Tensor) -> Tensor:
        return self.indices[positions].long()

    def step(self, nodes: Tensor, bits: Tensor) -> Tensor:
        return self.targets(self.draw(nodes, bits))

    def weights_at(self, positions: Tensor) -> Tensor | float:
        return self.weights[positions].double() if len(self.weights) else 1.0

    def weights_between(self, sources: Tensor, targets: Tensor) -> Tensor:
        """Return each edge's weight, or 0 if there is none."""
        wanted = sources << 32 | targets
        positions = torch.searchsorted(self._pairs, wanted).clamp_(max=len(self._pairs) - 1)
        return (self._pairs[positions] == wanted).double() * self.weights_at(positions)

    @cached_property
    def _pairs(self) -> Tensor:
        """Each edge as one ascending number, so that a look-up is one search for all the walks."""
        return (
            torch.repeat_interleave(self.degrees, output_size=len(self.indices))
            .bitwise_left_shift_(32)
            .add_(self.indices)
        )
