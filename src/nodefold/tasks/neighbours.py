"""The nodes that are most like each of some nodes."""

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.metric import Metric
from nodefold.engines.search.exact import nearest
from nodefold.runtime import log
from nodefold.runtime.parameters import checked
from nodefold.tasks.by_metric import Found, Search, are_sinks, best_in_pool, merged, with_metric
from nodefold.tasks.inputs import listing


def neighbours(
    embedding: Embedding,
    queries: np.ndarray,
    pool: np.ndarray,
    k: int,
    metric: Metric | None = None,
    search: Search = nearest,
) -> Found:
    """Return each query's best other rows in the ascending `pool`, by `metric` or else the embedding's own.

    The dot product of a user and an item scores their edge. Between two items it would mostly measure popularity.
    So unless a `metric` is given, a node gets those of its own kind by cosine, if the pool has any. Likewise a
    node without an outgoing edge, whose source half is rounding error, gets its neighbours by cosine.
    """
    k = min(checked("k", k, int, low=1), len(pool))
    if metric is None and (sinks := are_sinks(embedding, queries)).any():
        log.warning(
            f"With no outgoing edge to score, {listing(embedding.nodes.take(queries[sinks]))} "
            "can get neighbours only by cosine."
        )
        groups = [(~sinks, embedding), (sinks, with_metric(embedding, "cosine"))]
        parts = [(own, _others(scored, queries[own], pool, k, search)) for own, scored in groups if own.any()]
        return merged(parts, len(queries), k)
    if metric is not None or embedding.metric != "dot":
        return _others(with_metric(embedding, metric), queries, pool, k, search)
    nodes = embedding.nodes.with_printed_kinds()
    if not nodes.kind_names:
        return _others(embedding, queries, pool, k, search)
    parts = []
    for kind in np.unique(nodes.kinds[queries]):
        own = nodes.kinds[queries] == kind
        alike = pool[nodes.kinds[pool] == kind]
        scored, candidates = (with_metric(embedding, "cosine"), alike) if len(alike) else (embedding, pool)
        parts.append((own, _others(scored, queries[own], candidates, k, search)))
    return merged(parts, len(queries), k)


def _others(embedding: Embedding, queries: np.ndarray, pool: np.ndarray, k: int, search: Search) -> Found:
    places = np.full(len(embedding), -1)
    places[pool] = np.arange(len(pool))
    return best_in_pool(embedding, queries, pool, max(k, 1), places[queries], search)
