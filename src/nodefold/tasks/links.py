"""The edges that a graph is likeliest to be missing."""

from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.linalg.sparse import Csr, plus_identity
from nodefold.engines.search.exact import nearest, renumbered
from nodefold.runtime import log, threads
from nodefold.runtime.limits import budget, require_room
from nodefold.tasks.checks import checked_k, checked_workers, finite_embedding
from nodefold.tasks.extend.later_edges import read_like
from nodefold.tasks.inputs import Names, chosen_rows, shared_rows, without_vectors
from nodefold.tasks.ranking import Ranking

_PER_ENTRY = 40  # Bytes of the edges as a matrix, and of the rows and columns picked from it.


def links(
    embedding: Any,
    graph: Any,
    *,
    k: int = 10,
    nodes: Any = None,
    side: str | None = None,
    names: Any = None,
    workers: int | None = None,
    memory: str | None = None,
    **reading: Any,
) -> Ranking:
    """Rank by cosine, for each node of `graph`, the `k` nearest nodes to which it has no edge.

    In a bipartite graph they are on the other side. `nodes` (ids or a file) and `side` choose whose links are
    listed, and `names` maps ids to display names, by which `nodes` may also go. The graph is read by the
    rules stored with the embedding, which the keywords of `ReadOptions` override.
    A job that cannot stay within `memory`, such as "6GB", is refused.

    >>> emb = Embedding(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    >>> links(emb, [("a", "b"), ("b", "c")]).to_polars()["node", "neighbour"].rows()
    [('a', 'c'), ('c', 'a')]
    """
    k = checked_k(k)
    with threads(checked_workers(workers)), budget(memory):
        embedding = finite_embedding(embedding)
        graph = read_like(embedding, graph, reading)
        placed, missing = _in_graph_order(embedding, graph)
        named = None if names is None else Names(graph.ids, names)
        queries, unmatched = chosen_rows(placed, nodes, side, "nodes", named)
        found = _unlinked_neighbours(placed.vectors, graph, queries, min(k, graph.n_nodes))
    shown = named.shown if named else None
    return Ranking(graph.ids, queries, *found, missing if nodes is None else unmatched, shown)


def _in_graph_order(embedding: Embedding, graph: Graph) -> tuple[Embedding, list[Any]]:
    rows = shared_rows(embedding.ids, graph.ids, "The vectors and the graph")
    if np.array_equal(rows, np.arange(len(embedding))):
        return Embedding(graph.ids, embedding.vectors), []
    require_room(
        4 * len(rows) * embedding.dimensions, "Ordering the vectors", inputs=embedding.vectors.nbytes
    )
    vectors = embedding.vectors[rows]
    vectors[rows < 0] = 0
    if len(missing := graph.ids[rows < 0]):
        log.warning(
            f"Of the graph's nodes, {without_vectors(missing)} They are left out; extend would add them."
        )
    return Embedding(graph.ids, vectors), missing.tolist()


def _unlinked_neighbours(
    vectors: np.ndarray, graph: Graph, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    copied = len(vectors) if graph.sides else len(queries) * (len(queries) < len(vectors))
    needed = _PER_ENTRY * (len(graph.indices) + graph.n_nodes) + 12 * k * len(queries)
    require_room(needed + 4 * copied * vectors.shape[1], "Listing the known edges", inputs=vectors.nbytes)
    rows, cosines = np.full((len(queries), k), -1), np.full((len(queries), k), np.nan, np.float32)
    taken = plus_identity(graph.to_scipy())
    for side in np.unique(graph.node_sides[queries]):
        own = graph.node_sides[queries] == side
        pool = np.flatnonzero(graph.node_sides != side) if graph.sides else np.arange(graph.n_nodes)
        found, scores = _search(vectors, taken, queries[own], pool, k)
        rows[own, : found.shape[1]], cosines[own, : found.shape[1]] = found, scores
    return rows, cosines


def _search(
    vectors: np.ndarray, taken: Csr, queries: np.ndarray, pool: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    excluded = taken[queries][:, pool]
    excluded.sort_indices()
    asked, candidates = (vectors if len(rows) == len(vectors) else vectors[rows] for rows in (queries, pool))
    rows, cosines = nearest(asked, candidates, k, (excluded.indptr, excluded.indices))
    return renumbered(rows, pool), cosines
