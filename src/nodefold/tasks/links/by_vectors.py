"""Links ranked by vectors alone. An embedding's rows are the graph's here."""

import itertools

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.linalg.sparse import Csr, plus_identity
from nodefold.runtime.limits import require_room
from nodefold.tasks.by_metric import Found, are_sinks, best_in_pool, merged, with_metric

_PER_ENTRY = 40  # Bytes of the edges as a matrix, and of the rows and columns picked from it.


def unlinked_neighbours(
    embedding: Embedding,
    graph: Graph,
    queries: np.ndarray,
    k: int,
    *,
    among: np.ndarray | None = None,
    excluded: Csr | None = None,
) -> Found:
    """Return the rows, scores and cosines of each query's `k` best non-neighbours, by the embedding's metric.

    `among` has the rows that may be picked. The entries of `excluded` are further pairs to leave out.
    A query whose source half says nothing is ranked by cosine.
    """
    entries = len(graph.indices) + graph.n_nodes + (0 if excluded is None else excluded.nnz)
    require_room(_PER_ENTRY * entries, "Listing the known edges", inputs=embedding.vectors.nbytes)
    known = plus_identity(graph.to_scipy())
    if excluded is not None:
        known = known + excluded.astype(bool)
    allowed = np.arange(graph.n_nodes) if among is None else np.unique(among)
    parts = []
    sides, sinks = graph.node_sides[queries], are_sinks(embedding, queries)
    for side, is_sink in itertools.product(np.unique(sides), np.unique(sinks)):
        own = (sides == side) & (sinks == is_sink)
        pool = allowed[graph.node_sides[allowed] != side] if graph.sides else allowed
        if len(pool) and own.any():
            banned = known[queries[own]][:, pool]
            banned.sort_indices()
            scored = with_metric(embedding, "cosine" if is_sink else None)
            parts.append((own, best_in_pool(scored, queries[own], pool, k, (banned.indptr, banned.indices))))
    return merged(parts, len(queries), k)
