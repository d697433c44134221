"""The edges that every reader returns, before they become a `Graph`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes, printed
from nodefold.errors import InputError
from nodefold.io.options import ReadOptions
from nodefold.runtime.limits import require_room

MAX_NODES = 2**31 - 1
_PER_TWO_SIDED_NODE = 64  # Bytes of a key, its kind, and the copies made in joining the sides.


@dataclass
class Edges:
    """Edges as the input lists them, their ends given as rows of `ids`.

    Attributes:
        directed: What the input declares. The user's flag overrides it.
        weights_from: Where the weights came from, for the summary.
        are_scores: Whether the weights are scores or ratings, which make no sense added.
        columns: The reading options that the reader worked out.
        locate: Says where in the input the edge at a position is.
    """

    nodes: Nodes
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    sides: tuple[str, str] | None = None
    weights_from: str = "the input"
    are_scores: bool = False
    columns: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] | None = None

    def describe(self, edge: int) -> str:
        ends = " – ".join(printed(self.nodes.id_at(end[edge])) for end in (self.sources, self.targets))
        return f"{self.locate(edge)}: the edge {ends}" if self.locate else f"The edge {ends}"


def two_sided(sides: tuple[str, str], first: np.ndarray, second: np.ndarray) -> Nodes:
    """Return the nodes of a bipartite graph from the keys of its two sides."""
    require_room(_PER_TWO_SIDED_NODE * (len(first) + len(second)), "Naming the nodes of two sides")
    return Nodes.joined(Nodes.of_kinds(sides[0], first), Nodes.of_kinds(sides[1], second))


def require_nodes(count: int, claimant: str) -> None:
    """Refuse a declared number of nodes before anything of that size is made."""
    if count > MAX_NODES:
        raise InputError(f"{claimant} claims {count:,} nodes, and the limit is {MAX_NODES:,}.")
    require_room(48 * count, f"A graph of {count:,} nodes", f"Check the size that {claimant} claims.")


def list_both_ways(edges: Edges, chosen: Any = True) -> Edges:
    """An undirected edge has no first end, so in a directed graph it must lead both ways."""
    require_room(64 * len(edges.sources), "Listing the edges both ways")
    again = np.flatnonzero((edges.sources != edges.targets) & chosen)
    origins, locate = np.append(np.arange(len(edges.sources)), again), edges.locate
    return replace(
        edges,
        sources=np.append(edges.sources, edges.targets[again]),
        targets=np.append(edges.targets, edges.sources[again]),
        weights=None if edges.weights is None else edges.weights[origins],
        locate=locate and (lambda edge: locate(origins[edge])),
    )


def apply_direction(edges: Edges, is_arc: np.ndarray, options: ReadOptions) -> Edges:
    """For formats in which each edge says whether it has a direction: one arc makes the graph directed."""
    edges.directed = bool(is_arc.any())
    is_directed = edges.directed if options.directed is None else options.directed
    return list_both_ways(edges, ~is_arc) if is_directed and not is_arc.all() else edges
