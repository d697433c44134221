"""One ranking of the other nodes from a set of known ones."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nodefold.data.embedding import Embedding
from nodefold.data.graph import Graph
from nodefold.data.metric import Metric
from nodefold.runtime import log
from nodefold.runtime.limits import require_room
from nodefold.tasks.by_metric import Found, with_metric
from nodefold.tasks.ranking import Ranking
from nodefold.tasks.sets.by_vectors import contrast, mean_scores
from nodefold.tasks.sets.by_walk import RestartWalk
from nodefold.tasks.sets.quality import cross_validated, summary, with_folds

_WALK_WEIGHT = 0.35  # Beside the vectors' 1.
_PER_NODE = 320  # Bytes of a few tables of scores, with a column for the set and for each fold.


@dataclass(frozen=True, repr=False)
class SetRanking(Ranking):
    """The `Ranking` that `similar` returns for a set. Its `cosines` are means over the set's nodes.

    Attributes
    ----------
    quality : dict or None
        How high the rest of the set ranks its nodes when they are hidden, in up to five `folds`, among the
        `candidates`. ``quality["ranking"]`` has their `median_rank`, and their `average_precision` in percent.
        ``quality["degree"]`` has the same for a ranking by degree, or is None without a graph. There is no
        quality for a set of one node, or of another kind of node than the candidates.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(list("abcde"), [[9, 1], [9, 2], [9, 3], [1, 9], [2, 9]])
    >>> ranking = nf.similar(emb, to=["a", "b"], k=1)
    >>> ranking.ids[ranking.rows[0]].tolist(), ranking.quality["ranking"]
    (['c'], {'average_precision': 100.0, 'median_rank': 1.0})
    """

    quality: dict[str, Any] | None = field(default=None, kw_only=True)


def best_for_set(
    embedding: Embedding,
    members: np.ndarray,
    pool: np.ndarray,
    k: int,
    graph: Graph | None,
    metric: Metric | None,
) -> tuple[Found, dict[str, Any] | None]:
    """Return the `k` best other rows of the ascending `pool`, and the quality of that ranking."""
    require_room(_PER_NODE * len(embedding), "Ranking by a set", inputs=embedding.vectors.nbytes)
    usable = ~embedding.isolated
    candidates = np.setdiff1d(pool[usable[pool]], members, assume_unique=True)
    if not len(candidates):
        return (candidates[None], np.zeros((1, 0), np.float32), np.zeros((1, 0), np.float32)), None
    kinds = embedding.nodes.with_printed_kinds().kinds
    background = np.flatnonzero(usable & np.isin(kinds, np.union1d(kinds[members], kinds[candidates])))
    sets = with_folds(len(embedding), members, np.isin(kinds[members], kinds[candidates]))
    walk = None if graph is None else RestartWalk(embedding, graph)
    scores = _scores(embedding, sets, background, walk, metric)
    best = candidates[np.argsort(-scores[candidates, 0], kind="stable")[:k]]
    cosines = mean_scores(with_metric(embedding, "cosine"), sets[:, :1])[best, 0].astype(np.float32)
    if quality := cross_validated(sets, candidates, scores, walk.degrees if walk else None):
        log.info(summary(quality))
    return (best[None], scores[best, 0][None], cosines[None]), quality


def _scores(
    embedding: Embedding,
    sets: np.ndarray,
    background: np.ndarray,
    walk: RestartWalk | None,
    metric: Metric | None,
) -> np.ndarray:
    """Return float32 scores, in which equal vectors tie. A column depends on no other column of `sets`."""
    rest = np.zeros_like(sets)
    rest[background] = ~sets[background]
    if metric is None:
        scores = _standardised(contrast(embedding, sets, background), rest)
    else:
        scores = mean_scores(with_metric(embedding, metric), sets)
    if walk:
        scores = _standardised(scores, rest) + _WALK_WEIGHT * _standardised(walk.scores(sets), rest)
    return scores.astype(np.float32)


def _standardised(scores: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Give each column a mean of 0 and a standard deviation of 1 over the rows in `rest`, unless those all tie."""
    spread = scores.std(axis=0, where=rest)
    has_spread = spread > 1e-9 * np.abs(scores).max(axis=0)
    return (scores - scores.mean(axis=0, where=rest)) / np.where(has_spread, spread, 1)
