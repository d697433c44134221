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
from nodefold.tasks.sets.quality import ahead_of_hidden, cross_validated, summary, with_folds

_WALK_WEIGHTS = (0.35, 0.0, 0.1, 0.2, 0.6, 1.0, 2.0)  # Beside the vectors' 1. The first is the usual one.
_STANDARD_ERRORS = 2  # By which another weight must be better.
_FEWEST_TO_CHOOSE = 10  # Fewer hidden nodes give no standard error to trust.
_PER_NODE = 320  # Bytes of a few tables of scores, with a column for the set and for each fold.


@dataclass(frozen=True, repr=False)
class SetRanking(Ranking):
    """The `Ranking` that `similar` returns for a set. Its `cosines` are means over the set's nodes.

    Attributes
    ----------
    quality : dict or None
        How high the rest of the set ranks its nodes when they are hidden, in up to five `folds`, among the
        `candidates` of their kind. ``quality["ranking"]`` has their `median_rank`, and their `average_precision` in
        percent. ``quality["degree"]`` has the same for a ranking by degree, or is None without a graph. There is
        no quality for a set of one node, or of another kind of node than the candidates.
    walk_weight : float or None
        The weight of the restart walk in the scores, beside the vectors' 1. It is None without a graph.

    Examples
    --------
    >>> import nodefold as nf
    >>> emb = nf.Embedding(list("abcde"), [[9, 1], [9, 2], [9, 3], [1, 9], [2, 9]])
    >>> ranking = nf.similar(emb, to=["a", "b"], k=1)
    >>> ranking.ids[ranking.rows[0]].tolist(), ranking.quality["ranking"]
    (['c'], {'average_precision': 100.0, 'median_rank': 1.0})
    """

    quality: dict[str, Any] | None = field(default=None, kw_only=True)
    walk_weight: float | None = field(default=None, kw_only=True)


def best_for_set(
    embedding: Embedding,
    members: np.ndarray,
    pool: np.ndarray,
    k: int,
    graph: Graph | None,
    metric: Metric | None,
) -> tuple[Found, dict[str, Any]]:
    """Return the `k` best other rows of the ascending `pool`, and the further fields of a `SetRanking`."""
    require_room(_PER_NODE * len(embedding), "Ranking by a set", inputs=embedding.vectors.nbytes)
    usable = ~embedding.isolated
    kinds = embedding.nodes.with_printed_kinds().kinds
    candidates = np.setdiff1d(pool[usable[pool]], members, assume_unique=True)
    if not len(candidates):
        return (candidates[None], np.zeros((1, 0), np.float32), np.zeros((1, 0), np.float32)), {}
    alike = np.isin(kinds[candidates], kinds[members])
    if metric is None and embedding.metric == "dot" and alike.any():  # As for a single user or item.
        candidates = candidates[alike]
    background = np.flatnonzero(usable & np.isin(kinds, np.union1d(kinds[members], kinds[candidates])))
    sets = with_folds(len(embedding), members, np.isin(kinds[members], kinds[candidates]))
    walk = None if graph is None else RestartWalk(embedding, graph)
    scorer = _Scorer(embedding, metric, walk, background, kinds)
    scores, walk_weight = scorer.scores(sets)
    best = candidates[np.argsort(-scores[candidates, 0], kind="stable")[:k]]
    cosines = mean_scores(with_metric(embedding, "cosine"), sets[:, :1])[best, 0].astype(np.float32)
    if quality := cross_validated(sets, candidates, kinds, scores, walk.degrees if walk else None):
        log.info(summary(quality))
    found = best[None], scores[best, 0][None], cosines[None]
    return found, {"quality": quality, "walk_weight": walk_weight}


@dataclass
class _Scorer:
    """Scores all nodes from the masks of `with_folds`. No fold's scores depend on the nodes that it hides."""

    embedding: Embedding
    metric: Metric | None
    walk: RestartWalk | None
    background: np.ndarray
    kinds: np.ndarray

    def scores(self, sets: np.ndarray) -> tuple[np.ndarray, float | None]:
        """Return float32 scores, in which equal vectors tie, and the walk's weight in the first column."""
        if not self.walk:
            return self._by_vectors(sets).astype(np.float32), None
        weights = np.full(sets.shape[1], _WALK_WEIGHTS[0])
        chooses = np.count_nonzero(sets[:, 0] & ~sets.all(axis=1)) >= _FEWEST_TO_CHOOSE
        for fold in range(1, sets.shape[1]) if chooses else ():
            # A fold finds its own weight without its hidden nodes, or the quality would flatter the choice.
            inner = np.delete(sets, fold, axis=1) & sets[:, [fold]]
            weights[fold] = self._weight(inner, *self._parts(inner))
        by_vectors, by_walk = self._parts(sets)
        if chooses:
            weights[0] = self._weight(sets, by_vectors, by_walk)
        return (by_vectors + weights * by_walk).astype(np.float32), float(weights[0])

    def _rest(self, sets: np.ndarray) -> np.ndarray:
        rest = np.zeros_like(sets)
        rest[self.background] = ~sets[self.background]
        return rest

    def _by_vectors(self, sets: np.ndarray) -> np.ndarray:
        if self.metric is None:
            return _standardised(contrast(self.embedding, sets, self.background), self._rest(sets))
        return mean_scores(with_metric(self.embedding, self.metric), sets)

    def _parts(self, sets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        assert self.walk
        rest = self._rest(sets)
        return _standardised(self._by_vectors(sets), rest), _standardised(self.walk.scores(sets), rest)

    def _weight(self, sets: np.ndarray, by_vectors: np.ndarray, by_walk: np.ndarray) -> float:
        """Return the usual weight of the walk, unless another one clearly ranks the hidden nodes higher."""
        others = self.background[~sets[self.background, 0]]
        log_ranks = []
        for weight in _WALK_WEIGHTS:
            scores = by_vectors[:, 1:] + weight * by_walk[:, 1:]
            log_ranks.append(np.log1p(np.concatenate(ahead_of_hidden(sets, scores, others, self.kinds))))
        gains = log_ranks[0] - np.array(log_ranks)
        errors = gains.std(axis=1) / np.sqrt(gains.shape[1])
        return _WALK_WEIGHTS[np.argmax(gains.mean(axis=1) - _STANDARD_ERRORS * errors)]


def _standardised(scores: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Give each column a mean of 0 and a standard deviation of 1 over the rows in `rest`, unless those all tie."""
    spread = scores.std(axis=0, where=rest)
    has_spread = spread > 1e-9 * np.abs(scores).max(axis=0)
    return (scores - scores.mean(axis=0, where=rest)) / np.where(has_spread, spread, 1)
