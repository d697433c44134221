"""The edges that a graph is likeliest to be missing."""

from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.io import GraphLike, NodesLike, VectorsLike
from nodefold.runtime import log
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.checks import finite_embedding, limited_to
from nodefold.tasks.extend.later_edges import read_like
from nodefold.tasks.inputs import Names, chosen_rows, shared_rows, without_vectors
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.links.by_vectors import unlinked_neighbours
from nodefold.tasks.ranking import Ranking


def links(
    embedding: VectorsLike,
    graph: GraphLike,
    *,
    k: int = 10,
    nodes: NodesLike | None = None,
    side: str | None = None,
    names: LabelsLike | None = None,
    workers: int | None = None,
    memory: str | float | None = None,
    **reading: Any,
) -> Ranking:
    """Rank by cosine, for each node of a graph, the nearest nodes to which it has no edge.

    Parameters
    ----------
    embedding : Embedding or path
        The vectors, from any method or tool.
    graph : Graph, path, or anything that `as_graph` takes
        The known edges. In a bipartite graph, a node's links are to the other side.
    k : int, default 10
        The number of links for each node.
    nodes : list of ids, mask, or path, optional
        The nodes whose links to list. Default: all.
    side : str, optional
        The kind of node whose links to list, such as "user".
    names : mapping, pair of arrays, or path, optional
        A display name for each node. Names may then stand for ids in `nodes`.
    workers : int, optional
        The number of threads. The result does not depend on it. Default, or 0: all usable cores.
    memory : str or number of bytes, optional
        The most memory to use, such as "6GB". A job that cannot stay within it is refused.
    **reading
        Keywords of `read_graph`. They override the rules for reading that are stored with the embedding.

    Returns
    -------
    Ranking
        The likeliest missing edges of each node, best first.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> nf.links(emb, [("a", "b"), ("b", "c")]).to_polars()["node", "neighbour"].rows()
    [('a', 'c'), ('c', 'a')]
    """
    k = checked("k", k, int, low=1)
    with limited_to(workers, memory):
        embedding = finite_embedding(embedding)
        graph = read_like(embedding, graph, reading)
        placed, missing = _in_graph_order(embedding, graph)
        named = None if names is None else Names(graph.nodes, names)
        queries, unmatched = chosen_rows(placed, nodes, side, "nodes", named)
        found = unlinked_neighbours(placed, graph, queries, min(k, graph.n_nodes))
    shown = named.shown if named else None
    return Ranking(graph.nodes, queries, *found, missing if nodes is None else unmatched, shown)


def _in_graph_order(embedding: Embedding, graph: Graph) -> tuple[Embedding, list[Any]]:
    rows = shared_rows(embedding.nodes, graph.nodes, "The vectors and the graph")
    if np.array_equal(rows, np.arange(len(embedding))):
        return Embedding(graph.nodes, embedding.vectors), []
    require_room(
        4 * len(rows) * embedding.dimensions, "Ordering the vectors", inputs=embedding.vectors.nbytes
    )
    vectors = embedding.vectors[rows]
    vectors[rows < 0] = 0
    if len(missing := graph.nodes.take(rows < 0)):
        log.warning(
            f"Of the graph's nodes, {without_vectors(missing)} They are left out; extend would add them."
        )
    return Embedding(graph.nodes, vectors), missing.ids.tolist()
