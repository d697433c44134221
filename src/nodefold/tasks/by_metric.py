"""Scores and neighbours of an embedding's rows, by the metric that it records."""

from collections.abc import Callable
from copy import copy

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.metric import Metric
from nodefold.engines.search.exact import Exclusions, nearest, renumbered
from nodefold.engines.search.pairs import products_and_cosines
from nodefold.runtime import blocks
from nodefold.runtime.limits import require_room

Search = Callable[..., tuple[np.ndarray, np.ndarray]]
Found = tuple[np.ndarray, np.ndarray, np.ndarray]  # Rows, scores and cosines, padded with −1 and NaN.

_ROUNDING = 1e-5
_BLOCK_ROWS = 2**12


def with_metric(embedding: Embedding, metric: Metric | None) -> Embedding:
    """Return the embedding, or a copy that shares its vectors and has another metric."""
    if metric is None:
        return embedding
    changed = copy(embedding)
    changed.metric = metric
    return changed


def pair_scores(embedding: Embedding, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the metric's score of each pair of rows. It is 0 if a vector is zero, and NaN if a row is −1."""
    return scores_and_cosines(embedding, sources, targets)[0]


def scores_and_cosines(
    embedding: Embedding, sources: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `pair_scores` does, and the cosines of the same pairs."""
    width, offset = scored_columns(embedding)
    products, cosines = products_and_cosines(embedding.vectors, sources, targets, width, offset)
    return cosines if embedding.metric == "cosine" else products, cosines


def are_sinks(embedding: Embedding, rows: np.ndarray) -> np.ndarray:
    """Return a mask of the rows whose source half is only rounding error, as without an outgoing edge."""
    sinks = np.zeros(len(rows), bool)
    if embedding.metric == "source_target":
        for part in blocks(len(rows), _BLOCK_ROWS):
            sizes = np.abs(embedding.vectors[rows[part]])
            sinks[part] = sizes[:, : embedding.source_width].max(axis=1) < _ROUNDING * sizes.max(axis=1)
    return sinks


def best_in_pool(
    embedding: Embedding,
    queries: np.ndarray,
    pool: np.ndarray,
    k: int,
    exclude: Exclusions,
    search: Search = nearest,
) -> Found:
    """Return each query's `k` best of the ascending rows `pool`. `exclude` has positions in the pool."""
    vectors = embedding.vectors
    width, offset = scored_columns(embedding)
    mirrored = not offset and np.array_equal(queries, pool)
    copied = len(pool) * (len(pool) < len(vectors)) + len(queries) * (not mirrored)
    require_room(4 * copied * width, "Choosing the nodes", inputs=vectors.nbytes)
    candidates = vectors[slice(None) if len(pool) == len(vectors) else pool, offset : offset + width]
    asked = candidates if mirrored else vectors[queries, :width]
    by_cosine = embedding.metric == "cosine"
    places, scores = search(asked, candidates, k, exclude, unit=by_cosine)
    rows = renumbered(places, pool)
    return rows, scores, scores if by_cosine else scores_and_cosines(embedding, queries[:, None], rows)[1]


def merged(parts: list[tuple[np.ndarray, Found]], count: int, k: int) -> Found:
    """Join the results for groups of queries, each given with its mask among all `count` of them."""
    if len(parts) == 1 and parts[0][1][0].shape == (count, k):
        return parts[0][1]
    require_room(16 * count * k, f"Listing {k:,} neighbours of each node")
    whole = np.full((count, k), -1), *np.full((2, count, k), np.nan, np.float32)
    for own, found in parts:
        for table, values in zip(whole, found, strict=True):
            table[own, : values.shape[1]] = values
    return whole[0], whole[1], whole[2]


def scored_columns(embedding: Embedding) -> tuple[int, int]:
    """Return how many columns are multiplied, and the first of them in a candidate's vector."""
    if embedding.metric != "source_target":
        return embedding.dimensions, 0
    half = embedding.source_width
    return min(half, embedding.dimensions - half), half
