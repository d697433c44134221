"""The parameters that define random walks, and the walker that draws them."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

from nodefold.data.graph import Graph
from nodefold.errors import InputError, option
from nodefold.fitting.adjacency import unit_weights
from nodefold.fitting.configured import Configured
from nodefold.fitting.cost import require_room_beside
from nodefold.runtime.parameters import param

if TYPE_CHECKING:
    from nodefold.engines.walks import Walker
    from nodefold.engines.walks.torch_walker import TensorWalker
    from nodefold.runtime.torch_device import Device

MAX_WALK_LENGTH = 100_000
# Bytes of a walker.
_PER_NODE = 64
_PER_WEIGHT = 12
_PER_SET_ENTRY = 12  # Biased walks keep each node's neighbours as a set.
_PER_THRESHOLD_ENTRY = 24  # Before that, node2vec+ takes sums over them.


@dataclass(frozen=True)
class Walking:
    """After t → v, a step to x has weight w_vx × (1/p if x = t; 1 if t → x is an edge; 1/q otherwise)."""

    num_walks: int = param(
        10, "The number of walks from each node.", low=1, high=10**6, flags=("--number-walks",)
    )
    walk_length: int = param(80, "The number of nodes in a walk.", low=2, high=MAX_WALK_LENGTH)
    p: float = param(1.0, "The return parameter. Under 1, a walk tends to step back.", above=0)
    q: float = param(
        1.0, "The in-out parameter. Under 1, a walk tends outward; over 1, it stays near.", above=0
    )
    extend: bool = param(False, "Use node2vec+, in which a weak edge counts partly as no edge.")
    gamma: float = param(
        0.0,
        "For node2vec+: an edge is weak if it is under its node's mean weight plus gamma standard deviations.",
    )

    @staticmethod
    def check(parameters: Configured) -> None:
        """Refuse a `gamma` that would be ignored."""
        if not parameters.group(Walking).extend:
            parameters.refuse_ignored(
                ["gamma"], f"It belongs to node2vec+, so give {option('extend', True)} too."
            )

    def walker(self, graph: Graph, device: "Device | None") -> "Walker | TensorWalker":
        """Prepare the graph for these walks, on the processor or on a device."""
        from nodefold.engines.walks import Walker, prepare_bias, prepare_edges

        if self.extend and graph.directed:
            remedy = f"Read it with {option('undirected', True)}."
            raise InputError("node2vec+ needs an undirected graph.", remedy, "extend")
        is_weighted = graph.weights is not None
        per_entry = _PER_WEIGHT * is_weighted
        if not self.p == self.q == 1:
            per_entry += _PER_THRESHOLD_ENTRY if self.extend and is_weighted else _PER_SET_ENTRY
        require_room_beside(
            graph, per_entry * len(graph.indices) + _PER_NODE * graph.n_nodes, "Walking this graph"
        )
        edges = prepare_edges(graph.indptr, graph.indices, unit_weights(graph) if is_weighted else None)
        bias = prepare_bias(
            edges, graph.directed, p=self.p, q=self.q, gamma=self.gamma if self.extend else None
        )
        if device is None:
            return Walker(edges, bias)
        from nodefold.engines.walks.torch_walker import TensorWalker

        return TensorWalker(device, edges, bias)


WALK_PARAMETERS = [each.name for each in fields(Walking)]
