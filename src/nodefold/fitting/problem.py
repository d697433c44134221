"""What a method is asked to fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.graphs.locality import locality_order
from nodefold.engines.linalg import Operator
from nodefold.engines.linalg.sparse import Csr, reciprocal, reordered, restricted, row_sums
from nodefold.errors import InputError, option
from nodefold.fitting.abilities import Abilities
from nodefold.fitting.adjacency import LevelLimits, adjacency_matrix, moderated
from nodefold.fitting.components import (
    in_main_component,
    in_tiny_component,
    in_trained_component,
    large_components,
)
from nodefold.runtime import log


class NumberedWalks(NamedTuple):
    """Given walks, once read: the ids, every visit as a position in them, and each walk's length."""

    ids: np.ndarray
    visits: np.ndarray
    lengths: np.ndarray


@dataclass(eq=False)
class Problem:
    """A graph, and the part of it that the method fits. Row i of `adjacency` is the graph's node `rows[i]`.

    The rows ascend, unless the method calls `localise`.
    """

    graph: Graph  # It has no direction unless the method follows that.
    rows: np.ndarray
    weight_limits: LevelLimits
    start: np.ndarray | None = None  # Earlier vectors to start from, a row for each of the graph's nodes.
    wanted: np.ndarray | None = None  # The graph's nodes to embed, if not all.
    walks: NumberedWalks | None = None  # Walks to train on. The graph then has their nodes, and no edges.
    itemsize: int = 4  # The bytes for each value of a tall matrix. `begin` makes it 2 where that is quicker.
    needs_float32: bool = False  # Set when 16-bit storage turned out not to be enough.
    is_localised: bool = False

    @classmethod
    def of(cls, graph: Graph, method: str, abilities: Abilities, dimensions: int) -> "Problem":
        """Choose the nodes to fit, by the rule in `components`."""
        graph = with_two_sides(graph, method) if abilities.two_sides else graph
        graph = graph if abilities.follows_direction else symmetric(graph, method)
        labels = graph.components()
        divides = abilities.divides_dimensions
        fitted = in_main_component(labels, dimensions) if divides else in_trained_component(labels)
        if not fitted.any() and not graph.isolated.all() and not large_components(labels):
            log.warning(
                f"The graph is all small components, too many or too small for {method} to fit. "
                "They get random vectors smoothed along their edges, as they would from any method."
            )
        return cls(graph, np.flatnonzero(fitted), abilities.weight_limits)

    def widened(self, share: float, fewest: int = 0) -> "Problem":
        """Return the problem with each further component that has this share of the nodes, and `fewest` nodes."""
        components = self.graph.components()
        sizes = np.bincount(components)
        least = max(fewest, share * sizes[sizes > 1].sum())
        fitted = (sizes >= least)[components] & ~in_tiny_component(components)
        fitted[self.rows] = True
        return replace(self, rows=np.flatnonzero(fitted))

    def localise(self) -> None:
        """Put the rows in an order that makes sparse products quicker, if there is one."""
        if not self.is_localised and (order := locality_order(self.adjacency)) is not None:
            self.adjacency = reordered(self.adjacency, order)
            self.rows, self.keys = self.rows[order], order
            for name in ("whole_adjacency", "degrees", "components"):
                vars(self).pop(name, None)
        self.is_localised = True

    @cached_property
    def keys(self) -> np.ndarray:
        """Each row's place among the ascending rows. Whatever is random follows these, and so not the order."""
        return np.arange(self.size, dtype=np.int32)

    @property
    def size(self) -> int:
        """The number of nodes that are fitted."""
        return len(self.rows)

    @property
    def left_out(self) -> np.ndarray:
        """A mask of the graph's nodes that have an edge and are not fitted."""
        mask = ~self.graph.isolated
        mask[self.rows] = False
        return mask

    @cached_property
    def whole_adjacency(self) -> Csr:
        """The whole graph's adjacency matrix, without self-loops."""
        return adjacency_matrix(self.graph)

    @cached_property
    def adjacency(self) -> Csr:
        """A among the fitted nodes. Every node has an edge, and extreme weights are moderated."""
        return self.moderated(restricted(self.whole_adjacency, self.rows))

    @cached_property
    def degrees(self) -> np.ndarray:
        """The sum of each row of `adjacency`."""
        return row_sums(self.adjacency)

    @property
    def walk(self) -> Operator:
        """P = D⁻¹A, the transition matrix of a random walk on `adjacency`."""
        return Operator(self.adjacency, rows=reciprocal(self.degrees))

    @cached_property
    def components(self) -> np.ndarray:
        """The component of each fitted node, numbered from 0."""
        labels = self.graph.components()[self.rows]
        return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1)[labels]

    @property
    def component_count(self) -> int:
        """The number of fitted components. Each has a trivial eigenvalue 1 in the normalised adjacency."""
        return int(self.components.max()) + 1

    def moderated(self, adjacency: Csr) -> Csr:
        """Return a matrix of this graph's edges with no part far heavier or lighter than the rest."""
        return adjacency if self.graph.weights is None else moderated(adjacency, self.weight_limits)


def symmetric(graph: Graph, method: str) -> Graph:
    """Return the graph without direction, with a notice if it had any."""
    if graph.directed:
        log.warning(f"{method} needs an undirected graph, so the edges' direction was dropped.")
    return graph.undirected()


def with_two_sides(graph: Graph, method: str) -> Graph:
    """Return a bipartite graph. One whose ids are (side, id) pairs need not have been read as such."""
    if graph.sides:
        return graph
    kinds = graph.nodes.kinds
    if len(graph.nodes.kind_names) != 2 or (kinds[graph.entry_rows()] == kinds[graph.indices]).any():
        raise InputError(
            f"{method} needs a graph of two sides, such as users and items, with every edge between them.",
            f"If this is one, read it with {option('bipartite', True)}. Otherwise use another method.",
            "method",
        )
    first, second = graph.nodes.kind_names
    return replace(graph, sides=(first, second), reading=graph.reading | {"sides": [first, second]})
