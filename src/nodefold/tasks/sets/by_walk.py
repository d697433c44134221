"""Scores of an embedding's nodes from a restart walk over a graph."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.linalg.sparse import reciprocal, row_sums, scaled
from nodefold.fitting.adjacency import adjacency_matrix, moderated
from nodefold.fitting.cost import require_room_beside
from nodefold.fitting.problem import symmetric
from nodefold.runtime import log
from nodefold.tasks.inputs import listing, shared_rows

_RESTART = 0.2
_STEPS = 12
_FLOOR = 0.5  # Of the mean score. It is added under the logarithm, so that all far nodes score alike.
_PER_ENTRY = 32
_PER_NODE = 120


class RestartWalk:
    """A walk by D^−½AD^−½. Nodes that have no vector carry it too, but get no score."""

    def __init__(self, embedding: Embedding, graph: Graph) -> None:
        require_room_beside(graph, _PER_ENTRY * len(graph.indices) + _PER_NODE * graph.n_nodes, "The walk")
        graph = symmetric(graph, "The restart walk")
        rows = shared_rows(embedding.nodes, graph.nodes, "The vectors and the graph", "graph")
        self._in_graph = np.flatnonzero(rows >= 0)
        self._rows = rows[self._in_graph]
        adjacency = adjacency_matrix(graph)
        self.degrees = np.zeros(len(embedding))
        self.degrees[self._rows] = row_sums(adjacency)[self._in_graph]
        adjacency = adjacency if graph.weights is None else moderated(adjacency)
        roots = np.sqrt(reciprocal(row_sums(adjacency)))
        self._step = scaled(adjacency, (1 - _RESTART) * roots, roots)
        if len(absent := embedding.nodes.take((self.degrees == 0) & ~embedding.isolated)):
            log.warning(f"The graph has no edge of {listing(absent)}, so the walk counts against them.")

    def scores(self, sets: np.ndarray) -> np.ndarray:
        """Return the logarithm of each node's share of the walk from each set, a column of `sets`.

        The shares themselves are so skewed that a few nodes beside the set would outweigh all else.
        """
        start = np.zeros((self._step.shape[0], sets.shape[1]), np.float32)
        start[self._in_graph] = sets[self._rows]
        walked = start
        for _ in range(_STEPS):
            walked = self._step @ walked + np.float32(_RESTART) * start
        shares = np.zeros(sets.shape)
        shares[self._rows] = walked[self._in_graph]
        floors = _FLOOR * shares.mean(axis=0, where=~sets)
        return np.log(shares + np.where(floors > 0, floors, 1))
