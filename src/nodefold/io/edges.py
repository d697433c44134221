"""The edges that every reader returns, before they become a `Graph`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from nodefold.data.nodes import Nodes, printed
from nodefold.data.schema import Schema
from nodefold.errors import InputError, asking
from nodefold.io.options import ReadOptions
from nodefold.runtime.limits import require_room

MAX_NODES = 2**31 - 1
_PER_TWO_SIDED_NODE = 64  # Bytes of a key, its kind, and the copies made in joining the sides.


@dataclass
class Edges:
    """Edges as the input lists them. `sources` and `targets` are rows of `nodes`.

    Attributes
    ----------
    directed : bool
        What the input declares. The user's option overrides it.
    weights_from : str
        Where the weights came from, for the summary.
    schema : Schema
        What the reader worked out. `build_graph` completes it.
    locate : callable, optional
        Given an edge's position, it says where in the input that edge is.
    """

    nodes: Nodes
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    directed: bool = False
    sides: tuple[str, str] | None = None
    weights_from: str = "the input"
    schema: Schema = field(default_factory=Schema)
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] | None = None

    def describe(self, edge: int) -> str:
        ends = " – ".join(printed(self.nodes.id_at(end[edge])) for end in (self.sources, self.targets))
        return f"{self.locate(edge)}: the edge {ends}" if self.locate else f"The edge {ends}"


def bad_weight(problem: str) -> InputError:
    """Return the error for a weight that cannot be used."""
    return asking(problem, [{"unweighted": True}], "weighted", "To keep the weights, mend this one.")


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
    """Add the reverse of each `chosen` edge, which is how a directed graph holds an undirected edge."""
    require_room(64 * len(edges.sources), "Listing the edges both ways")
    again = np.flatnonzero((edges.sources != edges.targets) & chosen)
    origins = np.append(np.arange(len(edges.sources)), again)
    locate = edges.locate
    return replace(
        edges,
        sources=np.append(edges.sources, edges.targets[again]),
        targets=np.append(edges.targets, edges.sources[again]),
        weights=None if edges.weights is None else edges.weights[origins],
        locate=locate and (lambda edge: locate(origins[edge])),
    )


def apply_direction(edges: Edges, is_arc: np.ndarray, options: ReadOptions) -> Edges:
    """Set the direction where each edge states its own. One directed edge makes the graph directed."""
    edges.directed = bool(is_arc.any())
    is_directed = edges.directed if options.directed is None else options.directed
    return list_both_ways(edges, ~is_arc) if is_directed and not is_arc.all() else edges
