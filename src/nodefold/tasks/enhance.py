"""Improve any embedding, from any tool, by propagating it over the graph."""

import os
from functools import partial
from typing import Any, Literal

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.model import Model
from nodefold.data.nodes import Nodes, printed
from nodefold.engines.graphs.hops import spread_to_unreached
from nodefold.engines.linalg.neu import neu
from nodefold.engines.linalg.sparse import Csr, csr
from nodefold.errors import InputError
from nodefold.fitting.abilities import FACTORISATION
from nodefold.fitting.adjacency import adjacency_matrix, graph_of, moderated
from nodefold.fitting.configured import Configured, declared
from nodefold.fitting.cost import Cost
from nodefold.fitting.problem import symmetric
from nodefold.fitting.propagation import Propagation
from nodefold.fitting.session import Session, Storage
from nodefold.fitting.unreached import complete, nonzero_rows, notice_rank
from nodefold.io import GraphLike, PathLike, VectorsLike, as_graph, load
from nodefold.runtime import blocks, log, parallel_map
from nodefold.runtime.limits import fits_in_memory
from nodefold.runtime.mapped import evicting, is_mapped
from nodefold.runtime.parameters import param, redeclared
from nodefold.tasks.checks import notice_metric
from nodefold.tasks.inputs import shared_rows


@declared
class Enhancer(Configured):
    """`enhance` as an object, which keeps its parameters.

    Examples
    --------
    >>> Enhancer(method="neu").apply(Embedding(["a", "b"], [[1, 0], [1, 1]]), [("a", "b")]).vectors.shape
    (2, 2)
    """

    name = "enhance"
    abilities = FACTORISATION

    method: Literal["prone", "neu"] = param("prone", "Use ProNE's spectral propagation, or NEU.")
    mu: float = redeclared(Propagation, "mu")
    theta: float = redeclared(Propagation, "theta")
    order: int = redeclared(Propagation, "order")
    scratch: PathLike | None = redeclared(Storage, "scratch")
    checkpoint: float = redeclared(Storage, "checkpoint")

    def apply(self, embedding: VectorsLike, graph: GraphLike) -> Embedding:
        """Enhance vectors.

        Parameters
        ----------
        embedding, graph
            As for `enhance`.

        Returns
        -------
        Embedding
        """
        parameters = self.checked_copy()
        with Session(parameters) as session:
            return _enhanced(session, parameters, embedding, graph).embedding

    def write_parts(self, embedding: VectorsLike, graph: GraphLike, folder: PathLike) -> None:
        """Enhance vectors on a cluster, and have its workers write the result without gathering it.

        Parameters
        ----------
        embedding, graph
            As for `enhance`. The enhancer needs a ``client``.
        folder : str or path
            A new folder, on a file system that the workers share, for the Parquet parts.
        """
        parameters = self.checked_copy()
        with Session(parameters, parts=folder) as session:
            _enhanced(session, parameters, embedding, graph)

    def _check(self) -> None:
        Propagation.check(self, self.method != "neu", "NEU has no such parameter.")


def enhance(embedding: VectorsLike, graph: GraphLike, **parameters: Any) -> Embedding:
    """Smooth any tool's vectors over a graph, by ProNE's spectral propagation.

    Nodes are matched by id, and rows keep their order. A node that only the graph has is added, starting
    from its neighbours. One that the graph lacks is isolated, and gets zeros.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors.
    graph : Graph, path, or anything that `as_graph` takes
        The graph. Its direction is dropped.
    **parameters
        Those of `Enhancer`, such as ``method="neu"``, ``mu``, ``theta``, ``order`` and ``memory``.

    Returns
    -------
    Embedding

    Examples
    --------
    >>> noisy = Embedding(["a", "b", "c"], [[1, 0], [0, 1], [1, 1]])
    >>> enhance(noisy, [("a", "b"), ("b", "c"), ("c", "d")]).ids.tolist()
    ['a', 'b', 'c', 'd']
    """
    return Enhancer(**parameters).apply(embedding, graph)


def _enhanced(session: Session, parameters: Enhancer, source: VectorsLike, edges: GraphLike) -> Model:
    embedding = source if isinstance(source, Embedding) else load_or_map(source)
    if not embedding.vectors.size:
        raise InputError("There are no vectors.")
    notice_metric(embedding, "enhance does not keep those scores. Its result is to be compared by cosine.")
    given_graph = symmetric(as_graph(edges), parameters.name)
    nodes, rows = _rows_of_graph(embedding, given_graph)
    shape = (len(nodes), embedding.dimensions)
    given = embedding.vectors
    propagation = parameters.group(Propagation)
    cost = Cost(4 * shape[1], 0 if is_mapped(given) else given.nbytes, len(propagation.series()))
    session.enter_context(evicting(given))
    ops = session.place(given_graph, cost, shape, given, rows)
    graph = _renumbered(given_graph, rows, len(nodes))
    vectors = session.output
    adjacency = adjacency_matrix(graph) if graph.weights is None else moderated(adjacency_matrix(graph))
    start = vectors if isinstance(vectors, np.ndarray) else np.zeros(shape, np.float32)
    _fill_start(start, embedding, graph, adjacency)
    result = (neu if parameters.method == "neu" else propagation.apply)(ops, adjacency, ops.tall(start))
    start[:, result.shape[1] :] = 0
    ops.write(result, vectors, np.arange(len(start)))
    del result
    complete(ops, adjacency, graph.components(), vectors, parameters.seed, nodes)
    notice_rank(vectors)
    session.chosen["original"] = {"method": embedding.method, "parameters": embedding.parameters}
    return session.model(nodes, vectors, given_graph.reading)


def _fill_start(start: np.ndarray, embedding: Embedding, graph: Graph, adjacency: Csr) -> None:
    """Copy the vectors in, and give a node that has none those of its nearest nodes."""
    parts = blocks(len(embedding), 2**12)
    # Squares of very long or very short vectors would leave float32.
    largest = max(parallel_map(partial(_largest_value, embedding), parts)) or 1
    parallel_map(lambda rows: np.divide(embedding.vectors[rows], largest, out=start[rows]), parts)
    start[graph.isolated] = 0
    if not (known := nonzero_rows(start)).any():
        raise InputError("No node has both a non-zero vector and an edge, so there is nothing to enhance.")
    if (~known & ~graph.isolated).any():
        spread_to_unreached(adjacency, start, known)


def _rows_of_graph(embedding: Embedding, graph: Graph) -> tuple[Nodes, np.ndarray]:
    """Return the output's nodes, and the row among them of each of the graph's."""
    rows = shared_rows(embedding.nodes, graph.nodes, "The vectors and the graph")
    if len(added := np.flatnonzero(rows < 0)):
        log.warning(f"{len(added):,} of the graph's nodes had no vector, and start from their neighbours'.")
    if absent := len(embedding) - (len(rows) - len(added)):
        log.warning(f"{absent:,} of the vectors' nodes are not in the graph, and get zeros.")
    rows[added] = len(embedding) + np.arange(len(added))
    # A node that both have takes the graph's id, since a word2vec file has lost the ids' types.
    sources = np.arange(len(embedding) + len(added))
    sources[rows] = len(embedding) + np.arange(graph.n_nodes)
    return Nodes.joined(embedding.nodes, graph.nodes).take(sources), rows


def _renumbered(graph: Graph, rows: np.ndarray, count: int) -> Graph:
    """Return the graph with node i as `rows[i]` of `count`, which is less to move than the vectors."""
    if np.array_equal(rows, np.arange(count)):
        return graph
    order = np.argsort(rows)
    degrees = np.zeros(count + 1, np.int64)
    moved = graph.to_scipy()[order]
    degrees[1 + rows[order]] = np.diff(moved.indptr)
    moved = csr(moved.data, rows.astype(np.int32)[moved.indices], np.cumsum(degrees))
    moved.sort_indices()
    return graph_of(moved, graph)


def _largest_value(embedding: Embedding, rows: slice) -> float:
    sizes = np.abs(embedding.vectors[rows]).max(axis=1)
    if not (finite := np.isfinite(sizes)).all():
        node = embedding.nodes.id_at(rows.start + int(finite.argmin()))
        raise InputError(f"The vector of {printed(node)} is not finite.")
    return float(sizes.max())


def load_or_map(path: PathLike) -> Embedding:
    """Read a file of vectors, or map it if it is a .nodefold file that would crowd the memory allowed."""
    mappable = str(path).lower().endswith(".nodefold") and os.path.isfile(path)
    return load(path, mmap=mappable and not fits_in_memory(6 * os.path.getsize(path)))
