"""The edges that a graph is likeliest to be missing."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.metric import METRIC_NAMES
from nodefold.errors import InputError, option, option_name
from nodefold.io import GraphLike, NodesLike, VectorsLike, as_graph
from nodefold.runtime import log
from nodefold.runtime.docstrings import RESOURCE_ENTRIES, with_entries
from nodefold.runtime.limits import require_room
from nodefold.runtime.parameters import checked
from nodefold.tasks.by_metric import are_sinks, pair_scores, scores_and_cosines, with_metric
from nodefold.tasks.checks import finite_embedding, limited_to
from nodefold.tasks.extend.later_edges import read_like
from nodefold.tasks.inputs import Names, chosen_rows, shared_rows, without_vectors
from nodefold.tasks.labels import LabelsLike
from nodefold.tasks.links import stored
from nodefold.tasks.links.by_vectors import unlinked_neighbours
from nodefold.tasks.links.fitted import Fitted, Picks, prepared
from nodefold.tasks.links.given import given_nodes
from nodefold.tasks.links.ranker import ranked
from nodefold.tasks.links.requests import Asked, listed_queries, picks_for
from nodefold.tasks.ranking import Ranking

Score = Literal["learned", "vectors", "cosine"]

# The log-odds that one standard deviation of the vectors' score adds. It cannot be learned from hidden edges,
# because vectors of this graph have seen them, and would seem far better than they are.
_VECTOR_WEIGHT = 0.2


@with_entries(RESOURCE_ENTRIES)
def links(
    embedding: VectorsLike | GraphLike | None = None,
    graph: GraphLike | None = None,
    *,
    k: int = 10,
    nodes: NodesLike | None = None,
    side: str | None = None,
    among: NodesLike | None = None,
    exclude: NodesLike | GraphLike | Ranking | None = None,
    context: GraphLike | None = None,
    explain: int = 0,
    score: Score = "learned",
    names: LabelsLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    memory: str | float | None = None,
    **reading: Any,
) -> Ranking:
    """List each node's likeliest missing edges: ``links(graph)``, or ``links(embedding, graph)``.

    This fits a `LinkRanker` and asks it once. Use that class to ask many times.

    Parameters
    ----------
    embedding : Embedding or path, optional
        Vectors from any method or tool. They are one more signal, and add the column `cosine`.
    graph : Graph, path, or anything that `as_graph` takes
        The known edges. In a bipartite graph, a node's links are to the other side.
    k, nodes, side, among, exclude, explain, names
        As for `LinkRanker.top`.
    context : Graph, path, or anything that `as_graph` takes, optional
        Further edges to learn from, such as views beside purchases. They may be listed.
    score : {"learned", "vectors", "cosine"}, default "learned"
        What to rank by: the ranker, the vectors alone under their own metric, or their cosine.
    seed : int, default 0
        The same seed gives the same bytes.
    {entries}
    **reading
        Keywords of `read_graph`. They override the rules for reading that are stored with the embedding.

    Returns
    -------
    Ranking
        The likeliest missing edges of each node, best first.

    Examples
    --------
    >>> import nodefold as nf
    >>> nf.links([("a", "b"), ("b", "c")]).to_polars()["node", "neighbour"].rows()
    [('a', 'c'), ('c', 'a')]
    """
    if graph is None and not isinstance(embedding, Embedding):
        embedding, graph = None, embedding
    if graph is None:
        raise InputError("links needs a graph, for the edges that are known.", option="graph")
    score, seed = checked("score", score, Score), checked("seed", seed, int, low=0)
    if score != "learned":
        _check_plain_ranking(score, embedding, context=context is not None, explain=explain)
    with limited_to(workers, memory):
        given = None if embedding is None else finite_embedding(embedding)  # type: ignore[arg-type]
        if given is not None and given.method == stored.METHOD:
            raise InputError("This is a saved ranker, not vectors.", "It holds its graph, so use it alone.")
        read = as_graph(graph, **reading) if given is None else read_like(given, graph, reading)
        read, further = prepared(read, context) if score == "learned" else (read, None)
        placed, missing = (None, []) if given is None else _in_graph_order(given, read)
        named = None if names is None else Names(read.nodes, names)
        if placed is not None and score != "learned":
            wanted = None if nodes is None else given_nodes(read, nodes, side)
            queries, unmatched = chosen_rows(placed, wanted, side, "nodes", named)
            asked = Asked(
                read.nodes, queries, read.node_sides[queries], missing if nodes is None else unmatched
            )
            picks = picks_for(read, asked, asked.side, k, among, exclude, 0, named)
            return _by_vectors(_scored_by(placed, score), read, asked, picks, named)
        asked = listed_queries(read, nodes, side, named)
        picks = picks_for(read, asked, asked.side, k, among, exclude, explain, named)
        fitted = Fitted.of(read, further, seed, np.unique(asked.sides).tolist())
        if placed is None:
            return ranked(fitted, asked, picks, named)
        has_vector = np.append(~placed.isolated, False)  # The last is that of the row −1.
        evidence = partial(_evidence, placed, has_vector)
        ranking = ranked(fitted, asked, replace(picks, evidence=evidence), named)
        sources = np.where(asked.rows < len(placed), asked.rows, -1)[:, None]
        cosines = scores_and_cosines(placed, sources, ranking.rows)[1]
        cosines[~(has_vector[sources] & has_vector[ranking.rows])] = np.nan
        return replace(ranking, cosines=cosines, unmatched=missing if nodes is None else asked.unknown)


def _check_plain_ranking(score: str, embedding: Any, **unused: Any) -> None:
    if embedding is None:
        raise InputError(f"{option('score', score)} needs vectors.", "Give them before the graph.", "score")
    for name in filter(unused.get, unused):
        raise InputError(f"{option_name(name)} has no use with {option('score', score)}.", option=name)


def _scored_by(embedding: Embedding, score: str) -> Embedding:
    if score == "vectors" or embedding.metric == "cosine":
        return embedding
    log.warning(
        f"These vectors were made to be scored by {METRIC_NAMES[embedding.metric]}, "
        f"which {option('score', 'vectors')} does."
    )
    return with_metric(embedding, "cosine")


def _by_vectors(
    embedding: Embedding, graph: Graph, asked: Asked, picks: Picks, names: Names | None
) -> Ranking:
    from scipy.sparse import csr_array

    among = None if picks.among is None else np.flatnonzero(picks.among)
    excluded = None
    if picks.excluded is not None:
        places, targets = picks.excluded
        excluded = csr_array(
            (np.ones(len(places)), (asked.rows[places], targets)), shape=(graph.n_nodes,) * 2
        )
    found = unlinked_neighbours(embedding, graph, asked.rows, picks.k, among=among, excluded=excluded)
    return Ranking(graph.nodes, asked.rows, *found, asked.unknown, names.shown if names else None)


def _evidence(
    embedding: Embedding, has_vector: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Return the vectors' scores, standardised among each query's candidates and weighted. A missing one is 0."""
    scores = pair_scores(embedding, sources, targets).astype(np.float64)
    is_scored = has_vector[sources] & has_vector[targets] & ~are_sinks(embedding, sources[:, 0])[:, None]
    count = np.maximum(is_scored.sum(axis=1, keepdims=True), 1)
    deviations = np.where(is_scored, scores - scores.sum(axis=1, keepdims=True, where=is_scored) / count, 0)
    spread = np.sqrt(np.square(deviations).sum(axis=1, keepdims=True) / count)
    return (_VECTOR_WEIGHT * deviations / np.maximum(spread, 1e-30)).astype(np.float32)


def _in_graph_order(embedding: Embedding, graph: Graph) -> tuple[Embedding, list[Any]]:
    rows = shared_rows(embedding.nodes, graph.nodes, "The vectors and the graph")
    if np.array_equal(rows, np.arange(len(embedding))):
        return embedding.with_rows(graph.nodes, embedding.vectors), []
    require_room(
        4 * len(rows) * embedding.dimensions, "Ordering the vectors", inputs=embedding.vectors.nbytes
    )
    vectors = embedding.vectors[rows]
    vectors[rows < 0] = 0
    if len(missing := graph.nodes.take(rows < 0)):
        log.warning(f"Of the graph's nodes, {without_vectors(missing)} The command extend would add them.")
    return embedding.with_rows(graph.nodes, vectors), missing.ids.tolist()
