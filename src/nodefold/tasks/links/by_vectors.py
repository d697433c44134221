"""Links ranked by vectors alone."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.engines.linalg.sparse import Csr, plus_identity
from nodefold.engines.search.exact import nearest, renumbered
from nodefold.runtime.limits import require_room

_PER_ENTRY = 40  # Bytes of the edges as a matrix, and of the rows and columns picked from it.


def unlinked_neighbours(
    embedding: Embedding, graph: Graph, queries: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, scores and cosines of each query's best non-neighbours. The rows are the graph's."""
    vectors = embedding.vectors
    copied = len(vectors) if graph.sides else len(queries) * (len(queries) < len(vectors))
    needed = _PER_ENTRY * (len(graph.indices) + graph.n_nodes) + 12 * k * len(queries)
    require_room(needed + 4 * copied * vectors.shape[1], "Listing the known edges", inputs=vectors.nbytes)
    rows = np.full((len(queries), k), -1)
    cosines = np.full((len(queries), k), np.nan, np.float32)
    known = plus_identity(graph.to_scipy())
    for side in np.unique(graph.node_sides[queries]):
        own = graph.node_sides[queries] == side
        pool = np.flatnonzero(graph.node_sides != side) if graph.sides else np.arange(graph.n_nodes)
        found, scores = _search(vectors, known, queries[own], pool, k)
        rows[own, : found.shape[1]], cosines[own, : found.shape[1]] = found, scores
    return rows, cosines, cosines


def _search(
    vectors: np.ndarray, known: Csr, queries: np.ndarray, pool: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    excluded = known[queries][:, pool]
    excluded.sort_indices()
    asked, candidates = (vectors if len(rows) == len(vectors) else vectors[rows] for rows in (queries, pool))
    rows, cosines = nearest(asked, candidates, k, (excluded.indptr, excluded.indices))
    return renumbered(rows, pool), cosines
