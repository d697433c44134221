"""Improve any embedding, from any tool, by propagating it over the graph."""

import os
from functools import partial
from typing import Any, Literal

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.ids import as_ids, find_rows, printed
from nodefold.engines.graphs.hops import spread_to_unreached
from nodefold.engines.linalg import Backend
from nodefold.engines.linalg.neu import neu
from nodefold.engines.linalg.sparse import csr
from nodefold.errors import InputError
from nodefold.fitting.adjacency import adjacency_matrix, moderated
from nodefold.fitting.cost import Placed
from nodefold.fitting.estimator import estimator, notice_rank, symmetric
from nodefold.fitting.propagation import FILTER_PARAMETERS, Propagating
from nodefold.fitting.unreached import complete, nonzero_rows
from nodefold.io import as_graph, load
from nodefold.runtime import blocks, log, parallel_map, phase
from nodefold.runtime.limits import fits_in_memory
from nodefold.runtime.mapped import evicting, is_mapped
from nodefold.runtime.parameters import param


@estimator
class Enhancer(Propagating, Placed):
    """`enhance` as an object, which keeps its parameters.

    >>> Enhancer(method="neu").apply(Embedding(["a", "b"], [[1, 0], [1, 1]]), [("a", "b")]).vectors.shape
    (2, 2)
    """

    name = "enhance"

    method: Literal["prone", "neu"] = param("prone", "ProNE's spectral propagation, or NEU.")

    def resolved_params(self) -> dict[str, Any]:
        parameters = super().resolved_params()
        if self.method == "neu":
            self._refuse_ignored(FILTER_PARAMETERS, "NEU has no such parameter.")
        return parameters

    def apply(self, embedding: Any, graph: Any) -> Embedding:
        """Enhance an `Embedding` or a file of vectors."""
        with self._running():
            vectors, ids, parameters, reading = self._enhanced(embedding, graph)
        return Embedding(ids, vectors, self.name, parameters, reading=reading)

    def write_parts(self, embedding: Any, graph: Any, folder: Any) -> None:
        """Have the cluster's workers write the result as Parquet parts in a new folder, without gathering it."""
        with self._writing_parts(folder) as save:
            save(*self._enhanced(embedding, graph))

    def _enhanced(
        self, embedding: Any, graph: Any
    ) -> tuple[np.ndarray, np.ndarray, dict[str, Any], dict[str, Any]]:
        embedding = embedding if isinstance(embedding, Embedding) else load_or_map(embedding)
        graph = symmetric(as_graph(graph), self.name)
        ids, rows = _rows_of_graph(embedding, graph)
        shape, given = (len(ids), embedding.dimensions), embedding.vectors
        held = 0 if is_mapped(given) else given.nbytes
        with evicting(given), self._placed(graph, 4 * shape[1], shape, held, given, rows) as (ops, vectors):
            self._enhance(ops, _renumbered(graph, rows, len(ids)), ids, embedding, vectors)
        original = {"method": embedding.method, "parameters": embedding.parameters}
        return vectors, ids, self.resolved_params() | {"original": original}, graph.reading

    def _enhance(
        self, ops: Backend, graph: Graph, ids: np.ndarray, embedding: Embedding, vectors: np.ndarray
    ) -> None:
        start = np.zeros(vectors.shape, np.float32) if self._keeps_spread else vectors
        adjacency, parts = adjacency_matrix(graph), blocks(len(embedding), 2**12)
        adjacency = adjacency if graph.weights is None else moderated(adjacency)
        # Squares of very long or very short vectors would leave float32.
        largest = max(parallel_map(partial(_largest_value, embedding), parts)) or 1
        parallel_map(lambda rows: np.divide(embedding.vectors[rows], largest, out=start[rows]), parts)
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
        ops.write(result, vectors, np.arange(len(start)))
        complete(ops, adjacency, graph.components(), vectors, self.seed, ids)
        notice_rank(vectors)


def enhance(embedding: Any, graph: Any, **parameters: Any) -> Embedding:
    """Return an `Embedding`, or a file of vectors, after ProNE's spectral propagation over `graph`.

    Nodes are matched by id, and rows keep their order. A node that only the graph has is added, starting
    from its neighbours; one that the graph lacks is isolated, and gets zeros. `parameters` are `method`
    ("prone" or "neu"), ProNE's `mu`, `theta` and `order`, and `seed`, `workers` and `device`.

    >>> noisy = Embedding(["a", "b", "c"], [[1, 0], [0, 1], [1, 1]])
    >>> enhance(noisy, [("a", "b"), ("b", "c"), ("c", "d")]).ids.tolist()
    ['a', 'b', 'c', 'd']
    """
    return Enhancer(**parameters).apply(embedding, graph)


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


def _renumbered(graph: Graph, rows: np.ndarray, count: int) -> Graph:
    """Return the graph with node i as `rows[i]` of `count`, which is less to move than the vectors."""
    if np.array_equal(rows, np.arange(count)):
        return graph
    order, degrees = np.argsort(rows), np.zeros(count + 1, np.int64)
    moved = graph.to_scipy()[order]
    degrees[1 + rows[order]] = np.diff(moved.indptr)
    moved = csr(moved.data, rows.astype(np.int32)[moved.indices], np.cumsum(degrees))
    moved.sort_indices()
    weights = None if graph.weights is None else moved.data
    return Graph(
        np.arange(count), moved.indptr.astype(np.int64), moved.indices.astype(np.int32, copy=False), weights
    )


def _largest_value(embedding: Embedding, rows: slice) -> float:
    sizes = np.abs(embedding.vectors[rows]).max(axis=1)
    if not (finite := np.isfinite(sizes)).all():
        raise InputError(f"The vector of {printed(embedding.ids[rows][finite.argmin()])} is not finite.")
    return float(sizes.max())


def load_or_map(path: Any) -> Embedding:
    """Read a file of vectors, or map it if it is a .nodefold file that would crowd the memory allowed."""
    mappable = str(path).lower().endswith(".nodefold") and os.path.isfile(path)
    return load(path, mmap=mappable and not fits_in_memory(6 * os.path.getsize(path)))
