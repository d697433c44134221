"""A graph with the scorer of its missing edges, in the graph's own rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.linalg.sparse import Csr
from nodefold.engines.links.cost import fitting_bytes, ranking_bytes
from nodefold.engines.links.edges import Edges, arranged
from nodefold.engines.links.lists import Lists
from nodefold.engines.links.scorer import Evidence, Scorer
from nodefold.engines.links.signals import Queries
from nodefold.engines.links.support import supporters
from nodefold.errors import InputError
from nodefold.io import GraphLike
from nodefold.runtime import phase
from nodefold.runtime.limits import require_room
from nodefold.tasks.extend.later_edges import further_edges, with_nodes

_PER_PICK = 24  # Bytes of a pick and its score, in the scorer's numbering and in the graph's.


@dataclass(frozen=True, eq=False)
class Picks:
    """Which links may be listed, and how many. Nodes are rows of the graph."""

    k: int
    among: np.ndarray | None = None  # A mask.
    excluded: tuple[np.ndarray, np.ndarray] | None = None  # Places among the queries, and a row for each.
    explain: int = 0
    evidence: Evidence | None = None


@dataclass(frozen=True, eq=False)
class Fitted:
    """The scorer numbers the nodes in its own way: its node i is the graph's row ``order[i]``."""

    graph: Graph
    context: Csr | None
    scorer: Scorer
    seed: int

    @classmethod
    def of(cls, graph: Graph, context: Csr | None, seed: int, sides: Sequence[int] | None = None) -> "Fitted":
        """Learn to rank the missing edges of a graph that `prepared` returned, for all of its sides or some."""
        sides = range(len(graph.sides or [None])) if sides is None else sides
        families = 1 + (graph.weights is not None) + 2 * (context is not None)
        n_matrices = 2 * families + 1 if graph.directed else families
        n_entries = len(graph.indices) + (0 if context is None else context.nnz)
        needed = fitting_bytes(graph.n_nodes, n_entries, n_matrices, len(sides))
        require_room(
            needed, "Learning to rank this graph", inputs=sum(array.nbytes for array in graph.arrays())
        )
        return cls(graph, context, Scorer.fitted(arranged_edges(graph, context), sides, seed), seed)

    @property
    def order(self) -> np.ndarray:
        return self.scorer.signals.edges.rows

    @cached_property
    def numbers(self) -> np.ndarray:
        """The scorer's number for each row, and then −1, which is the number of the row −1."""
        return np.append(np.argsort(self.order), -1)

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.append(self.order, -1)

    def top(self, rows: np.ndarray, sides: np.ndarray, picks: Picks) -> tuple[np.ndarray, ...]:
        """Return the picks, scores and supporting nodes of some rows. A row of −1 is a new node of its side."""
        k = picks.k
        needed = len(rows) * k * (_PER_PICK + 16 * picks.explain) + ranking_bytes(
            self.scorer.signals, len(rows), k
        )
        require_room(needed, f"Listing {k:,} links of each node")
        found = np.full((len(rows), k), -1)
        tables = found, np.full(found.shape, np.nan, np.float32), np.full((*found.shape, picks.explain), -1)
        numbers = self.numbers[rows]
        with phase("links", len(rows)):
            for side in np.unique(sides):
                places = np.flatnonzero(sides == side)
                excluded = self._excluded(picks, places, len(rows))
                parts = self._top(self.scorer.signals.queries(numbers[places]), side, picks, excluded)
                for table, part in zip(tables, parts, strict=True):
                    table[places] = part
        return tables

    def top_for(self, neighbours: np.ndarray, side: int, picks: Picks) -> tuple[np.ndarray, ...]:
        """Return what `top` does, for one node outside the graph that has these rows as its neighbours."""
        own = Lists.from_keys(np.sort(self.numbers[neighbours]), len(self.order), 1)
        excluded = self._excluded(picks, np.zeros(1, np.int64), 1)
        return self._top(Queries(np.full(1, -1, np.int32), own), side, picks, excluded)

    def scores(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the score of each pair of rows."""
        n = len(self.order)
        scores = np.empty(len(sources), np.float32)
        with phase("scores", len(np.unique(sources))):
            for side in np.unique(sides := self.graph.node_sides[sources]):
                own = sides == side
                nodes, places = np.unique(self.numbers[sources[own]], return_inverse=True)
                keys, repeats = np.unique(n * places + self.numbers[targets[own]], return_inverse=True)
                pairs = Lists.from_keys(keys, n, len(nodes))
                scores[own] = self.scorer.scores(self.scorer.signals.queries(nodes), side, pairs)[repeats]
        return scores

    def _top(self, queries: Queries, side: int, picks: Picks, excluded: Lists) -> tuple[np.ndarray, ...]:
        signals = self.scorer.signals
        pool = signals.pool(side, None if picks.among is None else picks.among[self.order])
        by_rows = picks.evidence
        evidence = by_rows and (lambda sources, targets: by_rows(self._rows[sources], self._rows[targets]))
        nodes, scores = self.scorer.top(queries, side, picks.k, pool, excluded, evidence)
        support = np.empty((*nodes.shape, 0), np.int64)
        if picks.explain:
            support = supporters(signals, queries, nodes, picks.explain)
        return self._rows[nodes], scores, self._rows[support]

    def _excluded(self, picks: Picks, places: np.ndarray, n_queries: int) -> Lists:
        """Return the excluded nodes of the queries in some `places`."""
        if picks.excluded is None:
            return Lists.empty(len(places))
        owners = np.full(n_queries, -1)
        owners[places] = np.arange(len(places))
        keys = len(self.order) * owners[picks.excluded[0]] + self.numbers[picks.excluded[1]]
        return Lists.from_keys(np.unique(keys[keys >= 0]), len(self.order), len(places))


def arranged_edges(graph: Graph, context: Csr | None) -> Edges:
    """Return a graph's edges as the scorer takes them."""
    return arranged(graph.to_scipy(), context, graph.directed, graph.node_sides)


def prepared(graph: Graph, context: GraphLike | None) -> tuple[Graph, Csr | None]:
    """Return the graph with the nodes that only its context has, and the context's edges in its rows.

    The links between two sides are ranked without direction.
    """
    from scipy.sparse import csr_array

    graph = graph.undirected() if graph.sides else graph
    if graph.isolated.all():
        raise InputError("The graph has no edge between two nodes, so there is nothing to rank by.")
    if context is None:
        return graph, None
    context = further_edges(graph, context)
    graph, rows = with_nodes(graph, context.nodes, "The graph and its context")
    edges = (context if graph.directed else context.undirected()).to_scipy().tocoo()
    return graph, csr_array((edges.data, (rows[edges.row], rows[edges.col])), shape=(graph.n_nodes,) * 2)
