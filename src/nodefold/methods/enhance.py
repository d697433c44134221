"""Improve any embedding, from any tool, by propagating it over the graph."""

from typing import Any, Literal

import numpy as np

from nodefold.embedding import Embedding
from nodefold.errors import InputError
from nodefold.graph import Graph
from nodefold.ids import as_ids, find_rows, printed
from nodefold.io import as_graph, load
from nodefold.linalg import open_backend
from nodefold.methods.adjacency import adjacency_matrix
from nodefold.methods.estimator import estimator, notice_rank, symmetric
from nodefold.methods.neu import neu
from nodefold.methods.parameters import param
from nodefold.methods.propagation import Propagating
from nodefold.methods.unreached import complete, nonzero_rows, spread_to_unreached
from nodefold.runtime import log, phase, threads
from nodefold.runtime.limits import require_memory


@estimator
class Enhancer(Propagating):
    """The parameters of `enhance`."""

    name = "enhance"

    method: Literal["prone", "neu"] = param("prone", "ProNE's spectral propagation, or NEU.")

    def apply(self, embedding: Embedding, graph: Graph) -> Embedding:
        parameters = self.resolved_params()
        if self.method == "neu" and (self.mu, self.theta, self.order) != (
            Enhancer.mu,
            Enhancer.theta,
            Enhancer.order,
        ):
            raise InputError("NEU has no mu, theta or order.")
        graph = symmetric(graph, self.name)
        ids, rows = _rows_of_graph(embedding, graph)
        require_memory(16 * len(ids) * embedding.dimensions, "enhance", "Try fewer dimensions.")
        with threads(self.workers):
            enhanced = self._enhanced(_in_graph_order(embedding, rows), graph)
        vectors = np.zeros((len(ids), embedding.dimensions), np.float32)
        vectors[rows] = enhanced
        notice_rank(vectors)
        parameters["original"] = {"method": embedding.method, "parameters": embedding.parameters}
        return Embedding(ids, vectors, self.name, parameters, reading=graph.reading)

    def _enhanced(self, start: np.ndarray, graph: Graph) -> np.ndarray:
        adjacency, ops = adjacency_matrix(graph), open_backend()
        start[graph.isolated] = 0
        if not (known := nonzero_rows(start)).any():
            raise InputError(
                "No node has both a non-zero vector and an edge, so there is nothing to enhance."
            )
        if (~known & ~graph.isolated).any():
            spread_to_unreached(adjacency, start, known)
        with phase(self.name, len(self._series())):
            result = (neu if self.method == "neu" else self._propagate)(ops, adjacency, ops.tall(start))
        start[:, result.shape[1] :] = 0
        ops.write(result, start, np.arange(len(start)))
        complete(ops, adjacency, graph.components(), start, self.seed)
        return start


def enhance(embedding: Any, graph: Any, **parameters: Any) -> Embedding:
    """Return an `Embedding`, or a file of vectors, after ProNE's spectral propagation over `graph`.

    Nodes are matched by id, and rows keep their order. A node that only the graph has is added, starting
    from its neighbours; one that the graph lacks is isolated, and gets zeros. `parameters` are `method`
    ("prone" or "neu"), ProNE's `mu`, `theta` and `order`, and `seed` and `workers`.

    >>> noisy = Embedding(["a", "b", "c"], [[1, 0], [0, 1], [1, 1]])
    >>> enhance(noisy, [("a", "b"), ("b", "c"), ("c", "d")]).ids.tolist()
    ['a', 'b', 'c', 'd']
    """
    enhancer = Enhancer(**parameters)
    return enhancer.apply(embedding if isinstance(embedding, Embedding) else load(embedding), as_graph(graph))


def _rows_of_graph(embedding: Embedding, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return the output's ids, and the row among them of each of the graph's nodes."""
    rows = find_rows(embedding.ids, graph.ids)
    added = np.flatnonzero(rows < 0)
    if len(added) == len(rows):
        raise InputError(
            "The vectors and the graph share no id. "
            f"One has ids like {printed(embedding.ids[0])}, the other like {printed(graph.ids[0])}."
        )
    if len(added):
        log.warning(f"{len(added):,} of the graph's nodes had no vector, and start from their neighbours'.")
    if absent := len(embedding) - (len(rows) - len(added)):
        log.warning(f"{absent:,} of the vectors' nodes are not in the graph, and get zeros.")
    rows[added] = len(embedding) + np.arange(len(added))
    ids = np.concatenate([embedding.ids.astype(object), graph.ids[added].astype(object)])
    ids[rows] = graph.ids  # A word2vec file has lost the ids' types.
    return as_ids(ids), rows


def _in_graph_order(embedding: Embedding, rows: np.ndarray) -> np.ndarray:
    finite = np.isfinite(embedding.vectors).all(axis=1)
    if not finite.all():
        raise InputError(f"The vector of {printed(embedding.ids[finite.argmin()])} is not finite.")
    start = embedding.vectors.take(rows, axis=0, mode="clip")
    start[rows >= len(embedding)] = 0
    start /= max(start.max(), -start.min()) or 1  # Squares of very long or short vectors leave float32.
    return start
