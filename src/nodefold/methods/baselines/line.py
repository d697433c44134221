"""LINE (Tang, Qu, Wang, Zhang, Yan and Mei, WWW 2015)."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from nodefold.data.graph import Graph
from nodefold.engines.linalg.rows import unit_part
from nodefold.engines.linalg.sparse import of_rows
from nodefold.fitting.adjacency import adjacency_matrix, moderated
from nodefold.fitting.estimator import estimator, symmetric
from nodefold.fitting.sampling import Sampled
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import param, redeclared, shares
from nodefold.runtime.random import stream

if TYPE_CHECKING:
    from nodefold.engines.skipgram import Corpus

_SAMPLES_PER_NODE, _SAMPLES_PER_EDGE = 400, 30
_MOST_NODES_WORTH = 50
_PER_ENTRY = 56  # Bytes of the edges' ends, weights and alias table.


@estimator
class LINE(Sampled):
    """Skip-gram on edges drawn in proportion to their weights.

    First order brings linked nodes together, with one table, and drops direction. Second order brings
    nodes with the same neighbours together, with a table of contexts, and follows direction. Each is scaled
    to length 1, and with both each has half of the dimensions.

    >>> ring = [(node, (node + 1) % 20) for node in range(20)]
    >>> LINE(order="first", dimensions=8).fit(ring).embedding_.most_similar(5, k=1)[0][0] in (4, 6)
    True
    """

    name = "line"
    _usual_rate = 0.05

    learning_rate: float | None = redeclared(Sampled, "learning_rate", paper=0.025)
    order: Literal["first", "second", "both"] = param("both", "The proximity to keep.")
    samples: int | None = param(
        None, "Edges drawn in an epoch. Default: 400 for each node plus 30 for each edge.", low=1, high=10**13
    )

    def _embed(self, graph: Graph) -> np.ndarray:
        from nodefold.engines.skipgram import SkipGram

        usual = _SAMPLES_PER_NODE * graph.n_nodes + _SAMPLES_PER_EDGE * graph.n_edges
        self._chosen["samples"] = self.samples or usual
        orders = ["first", "second"] if self.order == "both" else [self.order]
        if graph.directed and len(orders) == 2:  # The orders then visit different nodes, and share one rate.
            self._choose_rate(self._samples(graph, 0), [SkipGram(1, 1, 1)])
        vectors = np.empty((graph.n_nodes, self.dimensions), np.float32)
        first = 0
        for order, width in zip(orders, shares(self.dimensions, len(orders)), strict=True):
            columns, first = slice(first, first + width), first + width
            vectors[:, columns] = unit_part(self._complete(graph, self._order(graph, order, columns)))
        return vectors

    def _peak_bytes(self, graph: Graph) -> float:
        """The output, and the tables and vectors of one order."""
        return 4 * graph.n_nodes * self.dimensions * {"first": 3, "second": 4, "both": 2.5}[self.order]

    def _order(self, graph: Graph, order: str, columns: slice) -> np.ndarray:
        from nodefold.engines.skipgram import SkipGram

        if order == "first":
            graph = symmetric(graph, "LINE's first order")
        seed = stream(self.seed, order == "first")
        return self._train(
            self._samples(graph, seed),
            [SkipGram(columns.stop - columns.start, 1, 1)],
            seed,
            one_table=order == "first",
            forward=graph.directed,
            start=None if self._start is None else self._start[:, columns],
        )

    def _samples(self, graph: Graph, seed: int) -> "Corpus":
        from nodefold.engines.skipgram import EdgeSamples

        require_room(_PER_ENTRY * len(graph.indices), "Drawing this graph's edges")
        edges = adjacency_matrix(graph)
        edges = edges if graph.weights is None else moderated(edges)
        sources = of_rows(edges, np.arange(graph.n_nodes, dtype=np.int32))
        weights = _drawing_weights(edges.data, graph.components()[sources], np.bincount(graph.components()))
        return EdgeSamples(sources, edges.indices, weights, graph.n_nodes, self._chosen["samples"], seed)


def _drawing_weights(weights: np.ndarray, components: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the weights so that neither a heavy component nor a few heavy edges starve the other nodes."""
    capped = weights.astype(np.float64)
    for _ in range(100):
        per_node = (np.bincount(components, capped, len(sizes)) / sizes)[components]
        if (capped <= 1.1 * _MOST_NODES_WORTH * per_node).all():
            break
        capped = np.minimum(capped, _MOST_NODES_WORTH * per_node)
    return capped / per_node
